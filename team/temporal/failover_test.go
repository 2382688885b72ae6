//go:build unix

package temporal_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

// The workers, by their fate.
const (
	killed = "1"
	frozen = "2"
)

// An umpire answers the members' last model calls, and holds some of them back:
// those of the first members to get there on the doomed workers, and then that of
// whoever takes over the frozen worker's first.
type umpire struct {
	mu       sync.Mutex
	changed  *sync.Cond
	serial   int
	toolRuns map[string]int      // by call key
	caught   map[string][]string // members, by worker
	stale    []string            // the answers held for them
	left     map[string]bool     // members whose work has ended, as "worker member"

	struck    bool // the signals were sent
	succeeded bool // a successor is in its model call
	over      bool // it may go on
}

const caughtEach = 3

func (u *umpire) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	worker, about := r.FormValue("worker"), r.FormValue("about")
	u.mu.Lock()
	defer u.mu.Unlock()
	defer u.changed.Broadcast()
	switch r.URL.Path {
	case "/tool":
		u.toolRuns[about]++
	case "/left":
		u.left[worker+" "+about] = true
	case "/answer":
		u.serial++
		answer := fmt.Sprintf("[answer %d]", u.serial)
		switch {
		case !u.struck && (worker == killed || worker == frozen) && len(u.caught[worker]) < caughtEach:
			u.caught[worker], u.stale = append(u.caught[worker], about), append(u.stale, answer)
			u.wait(func() bool { return u.struck })
		case u.struck && worker != frozen && about == u.caught[frozen][0]:
			u.succeeded = true
			u.wait(func() bool { return u.over })
		}
		fmt.Fprint(w, answer)
	}
}

// wait needs the lock.
func (u *umpire) wait(until func() bool) {
	for u.changed.Broadcast(); !until(); {
		u.changed.Wait()
	}
}

func (u *umpire) when(ready func() bool, do func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	defer u.changed.Broadcast()
	u.wait(ready)
	do()
}

func TestIntegrationRunSurvivesKilledAndFrozenWorkers(t *testing.T) {
	u := &umpire{toolRuns: map[string]int{}, caught: map[string][]string{}, left: map[string]bool{}}
	u.changed = sync.NewCond(&u.mu)
	server := httptest.NewServer(u)
	t.Cleanup(server.Close)
	defer u.when(func() bool { return true }, func() { u.struck, u.over = true, true })

	c := crew{Site: newSite(t), Members: 200, Steps: 2, Policy: policy.Shared, Limits: policy.Limits{Concurrency: 24}, Slots: 8, Umpire: server.URL}
	c.Site.Heartbeat = 10 * time.Second // so that a busy machine does not pass for a frozen one
	victim, sleeper := c.launch(t, 1), c.launch(t, 2)
	c.launch(t, 3)
	caller := c.Site.node(t, c.config())
	id, err := caller.Start(t.Context(), team.Request{Task: "Go."})
	must(t, err)

	u.when(func() bool { return len(u.stale) == 2*caughtEach }, func() {
		must(t, victim.Kill())
		must(t, sleeper.Signal(syscall.SIGSTOP))
		var status syscall.WaitStatus
		_, err := syscall.Wait4(sleeper.Pid, &status, syscall.WUNTRACED, nil)
		must(t, err)
		u.struck = true // and the frozen worker's answers wait in its sockets
	})
	// It wakes to find two members finished by others, and one whose successor has
	// logged nothing yet, so that only the lease keeps its stale answer out.
	u.when(func() bool {
		return u.succeeded && !slices.ContainsFunc(u.caught[frozen][1:], func(m string) bool { return !u.left["3 "+m] })
	}, func() { must(t, sleeper.Signal(syscall.SIGCONT)) })
	u.when(func() bool {
		return !slices.ContainsFunc(u.caught[frozen], func(m string) bool { return !u.left[frozen+" "+m] })
	}, func() { u.over = true })

	result, err := caller.Result(t.Context(), id)
	must(t, err)
	if len(result.Agents) != c.Members {
		t.Fatalf("the run has %d agents", len(result.Agents))
	}
	for _, a := range result.Agents {
		outcomes, err := caller.store.Read(t.Context(), memory.LogID{Run: id, Agent: a.Path}, memory.Query{Kind: memory.KindOutcome})
		must(t, err)
		outcomes = slices.DeleteFunc(outcomes, func(e memory.Entry) bool { return e.Outcome.Status == memory.Stopped })
		if n := strings.Count(result.Output, "<"+a.Path+">"); n != 1 || len(outcomes) != 1 || a.Status != memory.Done || a.Totals.Steps != c.Steps {
			t.Errorf("%s is %s after %d steps, with %d outcomes, and is %d times in the answer", a.Path, a.Status, a.Totals.Steps, len(outcomes), n)
		}
	}
	u.when(func() bool { return true }, func() {
		for _, answer := range u.stale {
			if strings.Contains(result.Output, answer) {
				t.Errorf("%s of a lost worker was taken", answer)
			}
		}
		for key, runs := range u.toolRuns {
			if runs > 1 {
				t.Errorf("the call %s ran %d times", key, runs)
			}
		}
	})
	checkLedgers(t, caller.store, result)
}

// checkLedgers checks that the account agrees with the logs, and that nothing is
// still held in it or in the shared budget.
func checkLedgers(t *testing.T, store memory.Store, result *team.Result) {
	type amount struct{ Tokens int }
	positions := map[string]struct{ Spent, Held amount }{}
	for _, raw := range ledger(t, store, result.RunID, "#account") {
		var posting struct {
			Agent       string
			Spent, Held amount
		}
		must(t, json.Unmarshal(raw, &posting))
		positions[posting.Agent] = struct{ Spent, Held amount }{posting.Spent, posting.Held}
	}
	left := map[string]bool{}
	for _, raw := range ledger(t, store, result.RunID, "#pool") {
		var holding struct {
			Member string
			Left   bool
		}
		must(t, json.Unmarshal(raw, &holding))
		left[holding.Member] = holding.Left
	}
	for _, a := range result.Agents {
		if p := positions[a.Path]; p.Spent.Tokens != a.Totals.Spend.Total() || p.Held.Tokens != 0 || !left[a.Path] {
			t.Errorf("%s spent %d; the account says %+v, and it has left the pool: %t", a.Path, a.Totals.Spend.Total(), p, left[a.Path])
		}
	}
}
