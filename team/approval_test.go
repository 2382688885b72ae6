package team_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

// deployer returns a member that asks for so many deploys in one reply.
func deployer(role string, calls int, deploys *atomic.Int32) team.Member {
	deploy := tools.New("deploy", "Deploy.", func(context.Context, struct{}) (int32, error) { return deploys.Add(1), nil })
	deploy.NeedsApproval = true
	reply := llmtest.Reply{Calls: slices.Repeat([]llm.ToolCall{{Name: "deploy", Arguments: "{}"}}, calls)}
	return team.Member{Role: role, Tools: []tools.Tool{deploy}, Model: llmtest.New(reply, llmtest.Say("Deployed."))}
}

func TestAnApproverIsAskedAboutOneAgentsCallsInOrder(t *testing.T) {
	var deploys atomic.Int32
	var asked []string
	run(t, team.Config{
		Members: []team.Member{deployer("ops", 9, &deploys)},
		Approver: func(_ context.Context, approval memory.Approval) (agent.Decision, error) {
			asked = append(asked, approval.Key)
			return agent.Decision{Approve: true, Always: len(asked) == 8}, nil
		},
	})
	if deploys.Load() != 9 || len(asked) != 8 || !slices.IsSorted(asked) {
		t.Errorf("%d deploys after the questions %v", deploys.Load(), asked)
	}
}

func TestACallOfADeletedRunDoesNotWait(t *testing.T) {
	store := memory.NewInMemory()
	crew := newTeam(t, team.Config{Store: store, Members: []team.Member{deployer("ops", 1, new(atomic.Int32))}})
	result, _ := crew.Run(t.Context(), "Go.")
	if err := store.Delete(t.Context(), result.RunID); err != nil {
		t.Fatal(err)
	}
	err := crew.Decide(t.Context(), result.Approvals[0], agent.Decision{Approve: true})
	if !errors.Is(err, agent.ErrNotWaiting) || !errors.Is(err, team.ErrUnknownRun) {
		t.Errorf("got %v", err)
	}
}

func TestAlwaysReleasesOtherMembersThatWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var deploys atomic.Int32
		run(t, team.Config{
			Members: []team.Member{deployer("east", 1, &deploys), deployer("west", 1, &deploys)},
			Approver: func(_ context.Context, approval memory.Approval) (agent.Decision, error) {
				if approval.Log.Agent == "west" {
					return agent.Decision{}, team.ErrPaused
				}
				time.Sleep(time.Second) // until west has paused
				return agent.Decision{Approve: true, Always: true}, nil
			},
		})
		if deploys.Load() != 2 {
			t.Errorf("%d deploys", deploys.Load())
		}
	})
}
