// Scopes measures how the time to list runs and to recall from earlier ones grows with a store:
//
//	go run -C bench ./scopes [-store sqlite|postgres://…] [-per-scope N]
//
// It stores short runs of made-up words, and measures when there are 10,000 and 100,000.
// A PostgreSQL database should be an empty one, which it leaves full.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/bench/internal/stores"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/search"
	"github.com/agentteam/agentteam/tools"
)

const (
	role    = "desk"
	writers = 64
	samples = 41
)

func main() {
	log.SetFlags(0)
	store := flag.String("store", "sqlite", stores.Usage)
	perScope := flag.Int("per-scope", 100, "the runs in each scope")
	flag.Parse()
	if flag.NArg() != 0 || *perScope < 1 {
		log.Fatal("usage: scopes [-store STORE] [-per-scope N]")
	}
	if err := run(context.Background(), *store, *perScope); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, storeName string, perScope int) (err error) {
	store, closeStore, err := stores.Open(ctx, storeName)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeStore()) }()

	// The scope is the oldest, and so the furthest from where a scan would start.
	queries := []memory.RunQuery{
		{AllScopes: true},
		{Scope: "scope-0"},
		{AllScopes: true, Labels: map[string]string{"ticket": "7", "team": "support"}},
	}
	fmt.Println("| Runs | A page of all | Of one scope | By two labels | The first recall | A later one |\n|---|---|---|---|---|---|")
	stored := 0
	for _, size := range []int{10_000, 100_000} {
		var group errgroup.Group
		group.SetLimit(writers)
		for n := stored; n < size; n++ {
			group.Go(func() error { return storeRun(ctx, store, fmt.Sprint("scope-", n/perScope), n) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		stored = size

		fmt.Printf("| %d |", size)
		for _, q := range queries {
			times, err := sample(func(int) (time.Duration, error) { return timeListing(ctx, store, q) })
			if err != nil {
				return err
			}
			fmt.Printf(" %s |", milliseconds(median(times)))
		}
		times, err := sample(func(n int) (time.Duration, error) { return timeRecall(ctx, store, n) })
		if err != nil {
			return err
		}
		fmt.Printf(" %s | %s |\n", milliseconds(times[0]), milliseconds(median(times[1:])))
	}
	return nil
}

// sentence returns words of which a few are common and most are rare, as in a language.
func sentence(seed, length int) string {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(uint64(seed), uint64(length))), 1.1, 20, 50_000)
	words := make([]string, length)
	for i := range words {
		for rank := ranks.Uint64() + 1; rank > 0; rank /= 10 {
			words[i] += []string{"ba", "do", "fi", "gu", "ka", "lo", "mi", "nu", "po", "ru"}[rank%10]
		}
	}
	return strings.Join(words, " ")
}

// storeRun stores what listing and recall read of a run: its description, a task and an answer.
func storeRun(ctx context.Context, store memory.Store, scopeName string, n int) error {
	id, now := memory.LogID{Run: fmt.Sprint("run-", n), Agent: role}, time.Now()
	info := memory.RunInfo{Scope: scopeName, Started: now, Labels: map[string]string{"team": "support", "ticket": fmt.Sprint(n)}}
	header, _ := json.Marshal(map[string]memory.RunInfo{"header": info}) // it always encodes
	return errors.Join(
		store.Append(ctx, memory.RunLog(id.Run), memory.Entry{Kind: memory.KindRecord, Data: header}),
		store.Append(ctx, id,
			memory.Entry{Kind: memory.KindTask, Time: now, Message: &llm.Message{Role: llm.User, Text: sentence(n, 15)}},
			memory.Entry{Pos: 1, Kind: memory.KindMessage, Time: now, Message: &llm.Message{Role: llm.Assistant, Text: sentence(n, 30)}}),
		search.NewHistory(store, scopeName, role, id.Run, search.Tools{Recall: "recall", Remember: "remember"}).File(ctx, id, 2),
	)
}

func timeListing(ctx context.Context, store memory.Store, q memory.RunQuery) (time.Duration, error) {
	start := time.Now()
	page, err := memory.ListRuns(ctx, store, q)
	if err == nil && len(page.IDs) == 0 {
		err = fmt.Errorf("%v lists nothing", q)
	}
	return time.Since(start), err
}

// timeRecall times a search by a new session, which holds nothing of the index.
func timeRecall(ctx context.Context, store memory.Store, n int) (took time.Duration, err error) {
	var found string
	timed := func(ctx context.Context, call agent.ToolCall, next agent.ToolFunc) (tools.Result, error) {
		start := time.Now()
		result, err := next(ctx, call)
		took, found = time.Since(start), result.Text
		return result, err
	}
	model := llmtest.New(llmtest.Call("recall", fmt.Sprintf(`{"query":%q}`, sentence(n, 5))), llmtest.Say("Done."))
	a, err := agent.New(agent.Config{Name: role, Model: model, Store: store, Hooks: []agent.Hooks{{Tool: timed}}})
	if err != nil {
		return 0, err
	}
	session, err := a.SessionIn("scope-0", "")
	if err == nil {
		_, err = session.Run(ctx, "Look it up.")
	}
	if err == nil && !strings.HasPrefix(found, "[e") {
		err = fmt.Errorf("recall found nothing earlier: %s", found)
	}
	return took, err
}

func sample(measure func(n int) (time.Duration, error)) (times []time.Duration, err error) {
	for n := 0; n < samples && err == nil; n++ {
		var took time.Duration
		took, err = measure(n)
		times = append(times, took)
	}
	return times, err
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
