package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// A feature is one job at several sizes. Only the process that timed starts is measured.
type feature struct {
	name           string
	input          string // a format for the size
	sizes          []int
	prepare, timed func(context.Context, *trial) error
}

var features = []feature{
	{"search", "10 queries on a log of %d pages", []int{10, 100, 1000}, readPages(job{Session: "log"}), searchLog},
	{"reduce", "%d results for a supervisor", []int{30, 300, 3000}, nil, reduce(job{})},
	{"chat", "%d turns", []int{10, 100, 1000}, nil, chat},
	{"reopen", "A turn after %d", []int{10, 100, 1000}, chat, reopen},
	{"turns", "20 served turns, each watched, after %d", []int{10, 100, 1000}, serveEarlierTurns, serveLateTurns},
	{"watch", "A served and watched run of %d items", []int{30, 300, 3000}, nil, watchItems},
	{"http", "%d runs at once", []int{10, 100, 1000}, nil, crowd(askOverHTTP)},
	{"mcp", "%d runs at once", []int{10, 100, 1000}, nil, crowd(askOverMCP)},
	{"a2a", "%d runs at once", []int{10, 100, 1000}, nil, crowd(askOverA2A)},
	{"scope", "10 queries on %d earlier runs", []int{10, 100, 1000}, fillScope, searchScope},
	{"record", "%d pages read", []int{10, 100, 1000}, nil, readPages(job{Record: true})},
	{"playback", "%d pages read", []int{10, 100, 1000}, readPages(job{Record: true}), readPages(job{Playback: true})},
	{"playback-items", "%d results for a supervisor", []int{30, 300, 3000}, reduce(job{Record: true}), reduce(job{Playback: true})},
	{"grep", "A listing and 5 searches of %d files", []int{50, 500, 5000}, copyFiles, grep},
	{"read", "The last page of %d MB, 5 times", []int{1, 10, 100}, writeFile, readLastPage},
	{"edit", "5 edits of %d MB", []int{1, 3, 30}, writeFile, edit},
}

// usual starts every team file. A run of the largest size would pass the default limits.
const usual = "limits: {steps: unlimited, tokens: unlimited}\n"

const (
	reader = usual + "members: [{role: reader, instructions: Do as you are asked., tools: [list_files, read_file, grep, edit_file], auto_approve: [edit_file]}]"
	task   = "Look through the code."

	queries = 10
	repeats = 5
)

// readPages has an agent read the first page of one file after another.
func readPages(j job) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		calls := make([]call, t.size)
		for i := range calls {
			calls[i] = call{"read_file", object{"path": t.source.file(i, t.size), "limit": 60}, "[lines 1-"}
		}
		j.Team, j.Tasks, j.Dir = reader, []string{task}, t.source.root
		return t.run(ctx, j, making(calls...), done)
	}
}

func searchLog(ctx context.Context, t *trial) error {
	calls := make([]call, queries)
	for i := range calls {
		file := t.source.file(i*t.size/queries, t.size)
		calls[i] = call{"recall", object{"query": "what is in " + file}, file}
	}
	return t.run(ctx, job{Team: reader, Tasks: []string{task}, Dir: t.source.root, Session: "log"}, making(calls...), done)
}

// tally stands in each result before the number of items that it covers, so the answer's shows that none was lost.
const tally = "tally="

func fanOut(items int) string {
	var file strings.Builder
	file.WriteString(usual + "supervisor: {instructions: Sum it up.}\nmembers:\n- role: reader\n  items:\n")
	for i := range items {
		fmt.Fprintf(&file, "  - part %d\n", i)
	}
	return file.String()
}

func (t *trial) tallying() script {
	const words = 300
	var replies atomic.Int64
	return func(prompt []message) (reply, error) {
		sum := 0
		for _, n := range numbersAfter(tally, prompt) {
			sum += n
		}
		return reply{text: fmt.Sprint(tally, max(sum, 1), " ", t.source.passage(int(replies.Add(1)), words))}, nil
	}
}

func reduce(j job) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		j.Team, j.Tasks = fanOut(t.size), []string{task}
		return t.run(ctx, j, t.tallying(), fmt.Sprint(tally, t.size, " "))
	}
}

const (
	desk = usual + `members:
- {role: triage, instructions: You are triage., handoffs: [billing]}
- {role: billing, instructions: You are billing., handoffs: [triage], on_call: true}`

	// ticket stands before the number of a message, which its answer repeats.
	ticket = "ticket-"
	// handoffEvery is how many of the desk's replies hold one handoff.
	handoffEvery = 6
	messageWords = 40
)

// messages returns those with the numbers from first to last.
func (t *trial) messages(first, last int) (all []string) {
	for n := first; n <= last; n++ {
		all = append(all, fmt.Sprint(ticket, n, " ", t.source.passage(n, messageWords)))
	}
	return all
}

func answerTo(n int) string { return fmt.Sprint("Done with ", ticket, n, ".") }

func (t *trial) answering() script {
	var replies atomic.Int64
	return func(prompt []message) (reply, error) {
		n := int(replies.Add(1))
		if n%handoffEvery != 0 {
			return reply{text: answerTo(highestAfter(ticket, prompt)) + " " + t.source.passage(n, 2*messageWords)}, nil
		}
		other := "triage"
		if strings.Contains(prompt[0].Content, "You are triage.") {
			other = "billing"
		}
		return reply{id: n, call: call{tool: "handoff", arguments: object{"role": other, "note": "This is yours."}}}, nil
	}
}

func chat(ctx context.Context, t *trial) error {
	return t.run(ctx, job{Team: desk, Tasks: t.messages(1, t.size), Session: "chat"}, t.answering(), answerTo(t.size))
}

func reopen(ctx context.Context, t *trial) error {
	next := t.size + 1
	return t.run(ctx, job{Team: desk, Tasks: t.messages(next, next), Session: "chat"}, t.answering(), answerTo(next))
}

func fillScope(ctx context.Context, t *trial) error {
	return t.run(ctx, job{Team: reader, Tasks: t.messages(1, t.size), Scope: "acme"}, making(), done)
}

func searchScope(ctx context.Context, t *trial) error {
	calls := make([]call, queries)
	for i := range calls {
		n := 1 + i*t.size/queries
		calls[i] = call{"recall", object{"query": t.messages(n, n)[0]}, fmt.Sprint(ticket, n, " ")}
	}
	return t.run(ctx, job{Team: reader, Tasks: []string{task}, Scope: "acme"}, making(calls...), done)
}

const tree = "tree"

func copyFiles(_ context.Context, t *trial) error {
	for i := range t.size {
		name := t.source.file(i, t.size)
		text, err := os.ReadFile(filepath.Join(t.source.root, name))
		if err != nil {
			return err
		}
		path := filepath.Join(t.folder, tree, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func grep(ctx context.Context, t *trial) error {
	calls := []call{{"list_files", object{}, "[files 1-"}}
	for _, pattern := range []string{`Copyright`, `return nil`, `^func \(\w+ \*?\w+\)`, `(?i)the go authors`, `int(8|16|32|64)\b`} {
		calls = append(calls, call{"grep", object{"pattern": pattern}, "[matches 1-"})
	}
	return t.run(ctx, job{Team: reader, Tasks: []string{task}, Dir: filepath.Join(t.folder, tree)}, making(calls...), done)
}

const largeFile = "large.txt"

func version(n int) string { return fmt.Sprint("This is version ", n, " of the file.") }

func writeFile(_ context.Context, t *trial) error {
	return t.source.write(filepath.Join(t.folder, largeFile), t.size*megabyte, version(0))
}

func readLastPage(ctx context.Context, t *trial) error {
	text, err := os.ReadFile(filepath.Join(t.folder, largeFile))
	if err != nil {
		return err
	}
	calls := make([]call, repeats)
	for i := range calls { // each from another line, or the agent would be told that it goes in circles
		calls[i] = call{"read_file", object{"path": largeFile, "offset": bytes.Count(text, []byte("\n")) - i}, version(0)}
	}
	return t.run(ctx, job{Team: reader, Tasks: []string{task}}, making(calls...), done)
}

func edit(ctx context.Context, t *trial) error {
	calls := make([]call, repeats)
	for i := range calls { // each finds only what the one before has written
		calls[i] = call{"edit_file", object{"path": largeFile, "old": version(i), "new": version(i + 1)}, "Edited"}
	}
	return t.run(ctx, job{Team: reader, Tasks: []string{task}}, making(calls...), done)
}
