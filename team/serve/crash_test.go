package serve_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
)

// A follower is a client that keeps what it has seen of a run across connections.
type follower struct {
	id        string
	events    []runs.Event
	undecided string // the key of an approval whose decision has not been acknowledged
}

func (f *follower) ended() bool { return len(f.events) > 0 && last(f.events).Kind == team.RunFinished }

// follow goes on until the run ends or the server does.
func (f *follower) follow(c client, onEvent func()) {
	f.decide(c)
	if f.ended() {
		return
	}
	for e, err := range c.events(f.id, len(f.events)) {
		if err != nil {
			return
		}
		f.events = append(f.events, e)
		if e.Kind == agent.ApprovalNeeded {
			f.undecided = e.CallID
		}
		onEvent()
		f.decide(c)
	}
}

func (f *follower) decide(c client) {
	if f.undecided == "" {
		return
	}
	response, err := c.send("POST /runs/"+f.id+"/decisions", fmt.Sprintf(`{"key":%q,"approve":true}`, f.undecided))
	if err != nil {
		return
	}
	defer response.Body.Close()
	// An earlier try may have been saved and carried out, with the server killed before it answered.
	if response.StatusCode != http.StatusAccepted && response.StatusCode != http.StatusConflict {
		c.Errorf("a decision got %s", response.Status)
	}
	f.undecided = ""
}

func TestWatchersMissNothingWhenTheServerIsKilled(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(t *testing.T, place string) {
		calls, kills := filepath.Join(t.TempDir(), "calls"), 0
		var all []*follower
		for seed := range uint64(4) {
			random, server := rand.New(rand.NewPCG(seed, 18)), startServer(t, place, calls)
			var followers []*follower
			for i := range 6 {
				followers = append(followers, &follower{id: server.start(fmt.Sprint("refund order-", len(all)+i))})
			}
			for slices.ContainsFunc(followers, func(f *follower) bool { return !f.ended() }) {
				var fuse atomic.Int32
				fuse.Store(1 + random.Int32N(60))
				var following sync.WaitGroup
				for _, f := range followers {
					following.Go(func() {
						f.follow(server.client, func() {
							if fuse.Add(-1) == 0 {
								server.kill()
							}
						})
					})
				}
				following.Wait()
				if fuse.Load() > 0 {
					break
				}
				server, kills = startServer(t, place, calls), kills+1
			}
			server.kill()
			all = append(all, followers...)
		}

		server, resumes := startServer(t, place, calls), 0
		for i, f := range all {
			if whole := server.until(f.id, ""); !reflect.DeepEqual(f.events, whole) {
				t.Fatalf("a client has\n%+v\nof\n%+v", f.events, whole)
			}
			if end := last(f.events); end.Number != len(f.events) || end.Status != memory.Done || !strings.HasPrefix(end.Output, fmt.Sprintf("About order-%d:", i)) {
				t.Errorf("the last of %d events is %+v", len(f.events), end)
			}
			for _, e := range f.events {
				if e.Kind == team.RunStarted {
					resumes++
				}
			}
		}
		keys := strings.Fields(string(must(os.ReadFile(calls))))
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(keys)))); distinct != len(keys) || distinct == 0 {
			t.Errorf("%d calls ran %d times", distinct, len(keys))
		}
		rescued := resumes - 2*len(all) // each has its start, and a resume after its approval
		t.Logf("%d kills; %d runs were taken up %d times", kills, len(all), rescued)
		if rescued <= 0 {
			t.Error("no kill fell in a run")
		}
	})
}
