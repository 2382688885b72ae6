package team_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

// guarded returns a nested team whose delegate counts once and then needs approval.
func guarded(t *testing.T, counter, deploys *atomic.Int32) team.Config {
	t.Helper()
	deploy := tool("deploy", func(int) string { deploys.Add(1); return "deployed" })
	deploy[0].NeedsApproval = true
	model := script{
		"supervisor": play(send("child"), llmtest.Say("inner result")),
		"child":      play(llmtest.Call("bump", "{}"), llmtest.Call("deploy", `{"n":3}`), llmtest.Say("child result")),
	}.model()
	inner := newTeam(t, team.Config{Model: model, Process: team.Supervised, Members: []team.Member{
		{Role: "child", Tools: append(deploy, tool("bump", func(int) string { counter.Add(1); return "bumped" })...)},
	}})
	return team.Config{Model: model, Limits: policy.Limits{Concurrency: 1}, Members: []team.Member{
		{Role: "inner", Team: inner}, {Role: "other"}, {Role: "last", Needs: []string{"inner", "other"}},
	}}
}

func TestAPauseAtDepthRepeatsNothingWhenItIsResumed(t *testing.T) {
	var counter, deploys atomic.Int32
	cfg := guarded(t, &counter, &deploys)
	cfg.Store = memory.NewInMemory()
	result, err := newTeam(t, cfg).Run(t.Context(), "Go.")
	requireStatuses(t, result, memory.Paused, "inner:paused inner/supervisor:paused inner/supervisor/child@1.1:paused other:done last:pending")
	if !errors.Is(err, team.ErrPaused) || len(result.Approvals) != 1 || result.Approvals[0].Arguments != `{"n":3}` {
		t.Fatal(err, result.Approvals)
	}

	later := newTeam(t, cfg)
	if _, err := later.Resume(t.Context(), result.RunID); !errors.Is(err, team.ErrPaused) || deploys.Load() != 0 {
		t.Fatalf("resumed with no decision: %v", err)
	}
	if err := later.Decide(t.Context(), result.Approvals[0], agent.Decision{Approve: true}); err != nil {
		t.Fatal(err)
	}
	result, err = later.Resume(t.Context(), result.RunID)
	model, _ := cfg.Model.(*llmtest.Model)
	if err != nil || result.Output != "last result" || counter.Load() != 1 || deploys.Load() != 1 || len(model.Requests()) != 7 {
		t.Fatalf("%v; counter %d, deploys %d, %d requests", err, counter.Load(), deploys.Load(), len(model.Requests()))
	}
}

func TestAnApproverDecidesWhileOthersGoOn(t *testing.T) {
	verifyNoLeak(t)
	var counter, deploys atomic.Int32
	cfg := guarded(t, &counter, &deploys)
	asked, answered := make(chan struct{}), make(chan struct{})
	cfg.Limits.Concurrency = 2
	cfg.Members[1].Model = llmtest.Respond(func(context.Context, *llm.Request) llmtest.Reply {
		<-asked
		close(answered)
		return llmtest.Say("other result")
	})
	cfg.Approver = func(context.Context, memory.Approval) (agent.Decision, error) {
		close(asked)
		<-answered
		return agent.Decision{Reason: "not on a Friday"}, nil
	}
	run(t, cfg)
	model, _ := cfg.Model.(*llmtest.Model)
	if requireContains(t, lastSeenBy(model, "child"), "not on a Friday"); deploys.Load() != 0 {
		t.Error("a denied call ran")
	}
}

func TestWithoutAStoreOnlyAPausedRunIsKept(t *testing.T) {
	var counter, deploys atomic.Int32
	built := newTeam(t, guarded(t, &counter, &deploys))
	result, _ := built.Run(t.Context(), "Go.")
	if err := built.Decide(t.Context(), result.Approvals[0], agent.Decision{Approve: true}); err != nil {
		t.Fatal(err)
	}
	if _, err := built.Resume(t.Context(), result.RunID); err != nil {
		t.Fatal(err)
	}
	if _, err := built.Resume(t.Context(), result.RunID); !errors.Is(err, team.ErrUnknownRun) {
		t.Errorf("a finished run was kept: %v", err)
	}
}

func TestResumingAChangedTeamIsRefused(t *testing.T) {
	cfg := team.Config{Model: script{"b": play(outOfQuota)}.model(), Members: members("a", "b"), Store: memory.NewInMemory()}
	result, _ := newTeam(t, cfg).Run(t.Context(), "Go.")
	for want, changed := range map[string][]team.Member{
		"c is new": members("a", "b", "c"), "b is gone": members("a"), "of b differ": {{Role: "a"}, {Role: "b", Needs: []string{"a"}}},
	} {
		cfg.Members = changed
		_, err := newTeam(t, cfg).Resume(t.Context(), result.RunID)
		if !errors.Is(err, team.ErrChanged) {
			t.Fatal(err)
		}
		requireContains(t, err.Error(), want)
	}
}

func TestARunInProgressCannotBeTakenUpTwice(t *testing.T) {
	built := newTeam(t, team.Config{Model: script{"a": hang}.model(), Members: members("a"), Store: memory.NewInMemory()})
	for event := range built.Stream(t.Context(), "Go.") {
		if _, err := built.Resume(t.Context(), event.RunID); !errors.Is(err, memory.ErrBusy) {
			t.Errorf("a second driver: %v", err)
		}
		break
	}
}

// fillingDisk refuses appends once it has taken so many.
type fillingDisk struct {
	memory.Store
	room atomic.Int64
}

var errDiskFull = errors.New("no space left on device")

func (d *fillingDisk) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	if d.room.Add(-1) < 0 {
		return errDiskFull
	}
	return d.Store.Append(ctx, log, entries...)
}

func TestAFullDiskStopsTheRunWhichThenResumes(t *testing.T) {
	for room := int64(1); ; room++ {
		var counter, deploys atomic.Int32
		cfg, disk := guarded(t, &counter, &deploys), &fillingDisk{Store: memory.NewInMemory()}
		disk.room.Store(room)
		cfg.Store, cfg.Approver = disk, func(context.Context, memory.Approval) (agent.Decision, error) {
			return agent.Decision{Approve: true}, nil
		}
		built := newTeam(t, cfg)
		result, err := built.Run(t.Context(), "Go.")
		if err == nil {
			return
		}
		if !errors.Is(err, errDiskFull) {
			t.Fatalf("with room for %d appends: %v", room, err)
		}
		disk.room.Store(1000)
		if result, err = built.Resume(t.Context(), result.RunID); err != nil || result.Output != "last result" || counter.Load() > 1 || deploys.Load() > 1 {
			t.Fatalf("with room for %d appends: %v; counter %d, deploys %d", room, err, counter.Load(), deploys.Load())
		}
	}
}
