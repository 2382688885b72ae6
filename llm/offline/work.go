package offline

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
)

const (
	idForm    = "offline_%d_%d_%08x"
	queueMark = "Next: "

	// How many findings a report keeps and how many bytes it quotes of each, and the same in a small window.
	keptFindings, quoteWidth           = 6, 200
	smallKeptFindings, smallQuoteWidth = 4, 120
	smallWindow                        = 6000
)

// A stage is one part of a plan. It is given the results of its last round, none in
// round zero, and returns the calls of the next, or nil when it is over. Every stage
// bounds its rounds, and no round repeats another.
type stage func(round int, last []exchange) []llm.ToolCall

// An exchange is a call's arguments with its result.
type exchange struct {
	tool   string
	args   arguments
	text   string
	failed bool
}

// arguments are those of all the tools that the model knows.
type arguments struct {
	Role    string `json:"role,omitempty"`
	Brief   string `json:"brief,omitempty"`
	Pattern string `json:"pattern,omitempty"`
	Path    string `json:"path,omitempty"`
	Glob    string `json:"glob,omitempty"`
	Offset  int    `json:"offset,omitempty"`
	Limit   int    `json:"limit,omitempty"`
	Table   string `json:"table,omitempty"`
	SQL     string `json:"sql,omitempty"`
}

func call(tool string, args arguments) []llm.ToolCall {
	return []llm.ToolCall{{Name: tool, Arguments: toJSON(args)}}
}

// toJSON writes plain data, which cannot fail.
func toJSON(value any) string {
	text, _ := plain.JSON(value)
	return text
}

// work is one agent's progress. All of it is read from the newest reply, which no
// strategy folds: the place in the plan from its call ids, which nothing clips, and
// the findings from its text.
type work struct {
	*brief
	report
	focus

	stage, round int
	last         []exchange
	queue        []string // the files or tables that a stage has yet to visit
	doing        string   // for whoever watches

	keep, width int // how many findings, and how much of a line
	approved    bool
}

func resume(b *brief, window int) *work {
	w := &work{brief: b, focus: focusOf(b), keep: keptFindings, width: quoteWidth}
	if window < smallWindow {
		w.keep, w.width = smallKeptFindings, smallQuoteWidth
	}
	if len(b.inputs) > 0 || b.has("delegate") {
		w.keep += w.keep * 2 / 3
	}
	for i, m := range slices.Backward(b.since) {
		var hash uint32
		if len(m.Calls) == 0 {
			continue
		}
		if _, err := fmt.Sscanf(m.Calls[0].ID, idForm, &w.stage, &w.round, &hash); err != nil {
			break // another model was at work until now
		}
		w.round++
		w.readNotes(m.Text)
		w.last = exchanges(m.Calls, b.since[i+1:])
		return w
	}
	w.stage, w.round, w.report = 0, 0, parseReport(b.records)
	if !b.reviews() {
		for _, input := range b.inputs {
			w.merge(input.title, input.text)
		}
	}
	return w
}

func exchanges(calls []llm.ToolCall, after []*llm.Message) []exchange {
	last := make([]exchange, len(calls))
	for i, c := range calls {
		last[i] = exchange{tool: c.Name, failed: true}
		_ = json.Unmarshal([]byte(c.Arguments), &last[i].args) // clipped arguments leave fields empty
		if at := slices.IndexFunc(after, func(m *llm.Message) bool { return m.CallID == c.ID }); at >= 0 {
			last[i].text, last[i].failed = after[at].Text, after[at].IsError
		}
	}
	return last
}

// plan depends only on what every prompt holds, so it is the same at each step.
func (w *work) plan() (stages []stage) {
	if w.reviews() {
		return []stage{w.review}
	}
	if w.receiver() != "" {
		stages = append(stages, w.handOff)
	}
	if w.has("delegate") {
		stages = append(stages, w.delegate)
	}
	switch {
	case w.supervises(): // the rules would only find again what its members have found
	case w.has("list_tables", "describe_table", "query"):
		stages = append(stages, w.profile)
	case w.has("grep"):
		for _, r := range w.searches() {
			stages = append(stages, w.search(r))
		}
		stages = append(stages, w.count)
	case w.has("read_file"):
		stages = append(stages, w.browse)
	}
	return stages
}

// advance takes in the last results, and returns the next calls or nil.
func (w *work) advance() []llm.ToolCall {
	if w.records != "" {
		w.remark("The window was too small to keep the work in view, so it stopped early.")
		return nil
	}
	for plan := w.plan(); w.stage < len(plan); w.stage, w.round, w.last = w.stage+1, 0, nil {
		calls := plan[w.stage](w.round, w.last)
		for i, c := range calls {
			calls[i].ID = fmt.Sprintf(idForm, w.stage, w.round, crc32.ChecksumIEEE(fmt.Append(nil, i, c.Arguments, w.task)))
		}
		if len(calls) > 0 {
			return calls
		}
	}
	return nil
}

func (w *work) notes() string {
	w.trim(w.keep)
	lines := []string{w.doing}
	if len(w.queue) > 0 {
		lines = append(lines, queueMark+toJSON(w.queue))
	}
	return strings.TrimSpace(strings.Join(append(lines, w.String()), "\n"))
}

func (w *work) readNotes(text string) {
	w.report = parseReport(text)
	for line := range strings.Lines(text) {
		if list, ok := strings.CutPrefix(line, queueMark); ok {
			_ = json.Unmarshal([]byte(list), &w.queue) // a clipped queue ends its stage
		}
	}
}

func (w *work) answer(fits func(string) bool) string {
	w.trim(w.keep)
	if _, schema, typed := strings.Cut(w.system, phrase.Schema); typed {
		return w.within(fits, func() string { return w.fill(schema) })
	}
	return w.within(func(text string) bool { return fits(text) && (len(w.findings) == 1 || w.allows(text)) }, w.prose)
}

func (w *work) prose() string {
	switch {
	case len(w.findings) > 0 || w.reviews():
		return notice + "\n\n" + w.String()
	case len(w.plan()) == 0 && len(w.inputs) == 0:
		return "No LLM was used, and the rules have nothing to work on: they need grep, read_file, a database or other agents' results."
	}
	return strings.TrimSpace(nothingFound + "\n\n" + w.String())
}

const nothingFound = "No LLM was used, and the rules found nothing that matches the task."
