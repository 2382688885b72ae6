package report_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// A mortalStore takes no writes while it is dead, so its logs are those of a killed process.
type mortalStore struct {
	memory.Store
	dead atomic.Bool
}

func (s *mortalStore) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	if s.dead.Load() {
		return errors.New("killed")
	}
	return s.Store.Append(ctx, log, entries...)
}

// slowTeam has one member, whose five steps take ten seconds each.
func slowTeam(store memory.Store) *team.AgentTeam {
	member := reader("reader", 0, "Reading.", page)
	steps := 0
	member.Model = llmtest.Respond(func(ctx context.Context, _ *llm.Request) llmtest.Reply {
		select {
		case <-time.After(10 * time.Second):
		case <-ctx.Done():
			return llmtest.Fail(ctx.Err())
		}
		steps++
		if steps == 5 {
			return llmtest.Say("Read.")
		}
		return llmtest.Call("read", fmt.Sprintf(`{"page":%d}`, steps))
	})
	config := teamOf(member)
	config.Store = store
	return must(team.New(config))
}

// The runs are made on a simulated clock.
func TestIntegrationTimesAreTrue(t *testing.T) {
	b := launch(t)
	for name, c := range map[string]struct {
		killed                         bool
		status, halted, resumed, label string
	}{
		"interrupted": {false, "partial", "Ran for25.0 s", "Ran for55.0 sStopped for3 h 0 min", "worked for 55.0 s"},
		"killed":      {true, "not ended", "Ran for20.0 s", "Ran for50.0 sStopped for3 h 0 min", "worked for 50.0 s"},
	} {
		var live, halted, resumed string
		synctest.Test(t, func(t *testing.T) {
			store := &mortalStore{Store: memory.NewInMemory()}
			crew := slowTeam(store)
			ctx, stop := context.WithCancel(t.Context())
			go func() { _, _ = crew.Do(ctx, team.Request{RunID: name, Task: "Read."}) }() // it is stopped
			time.Sleep(25 * time.Second)
			live = write(t, store, name)
			store.dead.Store(c.killed)
			stop()
			time.Sleep(3 * time.Hour)
			store.dead.Store(false)
			halted = write(t, store, name)
			must(crew.Do(t.Context(), team.Request{RunID: name, Resume: true}))
			resumed = write(t, store, name)
		})

		b.open(live)
		b.shows(".figures", "Running for25.0 s")
		b.shows(".notice", "still going on")
		b.is(`document.querySelector(".track").title`, "worked for 25.0 s")
		b.open(halted)
		b.shows(".figures", c.halted)
		b.is(texts(".meta .status"), c.status)
		b.open(resumed)
		b.shows(".figures", c.resumed)
		b.is(`document.querySelector(".track").title`, c.label)
		b.is(count(".track .bar")+` + " " + `+count(".track .stop"), "2 1")
	}
}
