package account_test

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/internal/host/account"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// processes returns several processes' views of one account with a limit on tokens.
func processes(t *testing.T, n, tokens int) ([]*account.Account, journal.Place) {
	limits, err := policy.Limits{Tokens: tokens}.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	place := journal.Place{Store: memory.NewInMemory(), Log: memory.LogID{Run: "run", Agent: "#account"}, Remote: true}
	accounts := make([]*account.Account, n)
	for i := range accounts {
		accounts[i] = account.New(limits, place)
	}
	return accounts, place
}

func TestAdvancesSavePostingsAndKeepTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit, agents, worst = 1_000_000, 30, 1000
		accounts, place := processes(t, 3, limit)
		var total, calls atomic.Int64
		var working sync.WaitGroup
		for i := range agents {
			working.Go(func() {
				a, random := accounts[i%len(accounts)], rand.New(rand.NewPCG(1, uint64(i)))
				claim := account.Claim{Agent: strconv.Itoa(i), Output: worst}
				for {
					output, err := a.Reserve(t.Context(), claim)
					if err != nil {
						if _, ok := errors.AsType[*policy.LimitError](err); !ok {
							t.Error(err)
						}
						break
					}
					used := 1 + random.IntN(output)
					time.Sleep(time.Duration(used) * time.Millisecond)
					claim.Spent.Output += used
					total.Add(int64(used))
					calls.Add(1)
					if err := a.Charge(t.Context(), claim.Agent, claim.Spent); err != nil {
						t.Error(err)
					}
					time.Sleep(time.Duration(random.IntN(12)) * 100 * time.Millisecond) // its tools
				}
				if err := a.Settle(t.Context(), claim.Agent, claim.Spent); err != nil {
					t.Error(err)
				}
			})
		}
		working.Wait()
		postings, err := journal.All[struct{}](t.Context(), place.Store, place.Log)
		if err != nil || total.Load() > limit || total.Load() < limit-worst || int64(len(postings)) > calls.Load() {
			t.Errorf("%d calls spent %d tokens of %d, with %d postings (%v)", calls.Load(), total.Load(), limit, len(postings), err)
		}
	})
}

// An agent may wait in a tool call for another that needs its room.
func TestAnIdleAdvanceIsGivenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		accounts, _ := processes(t, 2, 10_000)
		caller := account.Claim{Agent: "caller", Output: 1000}
		_, err := accounts[0].Reserve(t.Context(), caller)
		caller.Spent.Output = 500
		if err := errors.Join(err, accounts[0].Charge(t.Context(), caller.Agent, caller.Spent)); err != nil {
			t.Fatal(err)
		}
		helper := account.Claim{Agent: "helper", Output: 9500}
		if output, err := accounts[1].Reserve(t.Context(), helper); err != nil || output != helper.Output {
			t.Fatalf("the helper got %d and %v", output, err)
		}
		helper.Spent.Output = helper.Output
		if err := accounts[1].Settle(t.Context(), helper.Agent, helper.Spent); err != nil {
			t.Fatal(err)
		}
		if _, err := accounts[0].Reserve(t.Context(), caller); err == nil {
			t.Error("the caller used room that it had given back")
		}
	})
}
