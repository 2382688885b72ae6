package temporal_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/proxy"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/proto"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/scenario"
	"github.com/agentteam/agentteam/team/temporal"
	"github.com/agentteam/agentteam/tools"
)

const recording = "testdata/history.json"

var record = flag.Bool("record", false, "write "+recording+" anew")

// private is in every text of the recorded run: task, instructions, brief, arguments,
// results, decision, label, key and error.
const private = "hush"

// textOf returns a history in the form that has its payloads as they are, not in base64.
func textOf(t *testing.T, h *history.History) string {
	data, err := proto.Marshal(h)
	must(t, err)
	return string(data)
}

func checkHistory(t *testing.T, h *history.History) {
	t.Helper()
	text := textOf(t, h)
	if !strings.Contains(text, `"path":"lead/helper@1.1"`) || !strings.Contains(text, "agentteam.Wake") {
		t.Error("the history lacks a delegation or a signal, or its payloads cannot be read")
	}
	if at := strings.Index(text, private); at >= 0 {
		t.Errorf("the history holds %.100q", text[at:])
	}
	replay(t, h)
}

func replay(t *testing.T, h *history.History) {
	t.Helper()
	replayer := worker.NewWorkflowReplayer()
	temporal.RegisterWorkflow(replayer)
	must(t, replayer.ReplayWorkflowHistory(quiet(), h))
}

func TestRecordedHistoryReplays(t *testing.T) {
	file, err := os.Open(recording)
	must(t, err)
	defer file.Close()
	h, err := client.HistoryFromJSON(file, client.HistoryJSONOptions{})
	must(t, err)
	checkHistory(t, h)
}

func TestIntegrationHistoryHoldsNoText(t *testing.T) {
	paused, deployed := make(chan memory.Approval, 1), make(chan struct{})
	deploy := tools.New("deploy", private, func(context.Context, struct{ What string }) (string, error) {
		close(deployed)
		return private, nil
	})
	deploy.NeedsApproval = true
	cfg := team.Config{
		Objective: private, Context: policy.Config{DisableRedaction: true},
		Members: []team.Member{
			{Role: "lead", Instructions: private, Delegates: []string{"helper"}},
			{Role: "helper", OnCall: true, Tools: []tools.Tool{deploy}},
			{Role: "broken"},
		},
		Hooks: []agent.Hooks{{Agent: func(ctx context.Context, _ memory.LogID, next agent.WorkFunc) error {
			result, err := next(ctx)
			for _, approval := range result.Approvals {
				paused <- approval
			}
			return err
		}}},
	}
	n := newSite(t).working(t, scenario.Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		switch {
		case call.Log.Agent == "broken":
			<-deployed
			return llmtest.Fail(&llm.Error{Kind: llm.ErrAuth, Message: "wrong key sk-" + private})
		case call.Step > 1:
			return llmtest.Say(private)
		case call.Log.Agent == "lead":
			return llmtest.Call("delegate", `{"role": "helper", "brief": "`+private+`"}`)
		}
		return llmtest.Call("deploy", `{"What": "`+private+`"}`)
	}))
	id, err := n.Start(t.Context(), team.Request{Task: private, Labels: map[string]string{"owner": private}})
	must(t, err)
	must(t, n.Decide(t.Context(), <-paused, agent.Decision{Approve: true, Reason: private}))
	result, err := n.Result(t.Context(), id)
	if !errors.Is(err, team.ErrPartial) || result.Output != private || !strings.Contains(err.Error(), "sk-"+private) {
		t.Fatalf("got %q and %v", result.Output, err)
	}

	h := n.histories(t, id)[0]
	checkHistory(t, h)
	if *record {
		for _, event := range h.GetEvents() {
			if queue := event.GetWorkflowTaskScheduledEventAttributes().GetTaskQueue(); queue.GetNormalName() != "" {
				queue.Name = "sticky" // it begins with the name of the host
			}
		}
		data, err := temporalproto.CustomJSONMarshalOptions{Indent: " "}.Marshal(h)
		must(t, err)
		must(t, os.WriteFile(recording, append(data, '\n'), 0o644))
	}
}

func TestIntegrationLargeTeamStaysWithinLimits(t *testing.T) {
	const size = 5000
	cfg := team.Config{Members: members(size, team.Member{}), Context: policy.Config{Strategy: policy.Off}, Limits: policy.Limits{Concurrency: 32, Tokens: policy.Unlimited}}
	n := newSite(t).working(t, scenario.Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		return llmtest.Reply{Text: "<" + call.Log.Agent + ">"}
	}))
	result, err := n.Run(t.Context(), "Go.")
	must(t, err)
	if len(result.Agents) != size || strings.Count(result.Output, "<m-") != size {
		t.Fatalf("%d agents gave %d results", len(result.Agents), strings.Count(result.Output, "<m-"))
	}

	histories := n.histories(t, result.RunID)
	if len(histories) < 2 {
		t.Error("the workflow never continued as new")
	}
	for _, h := range histories {
		largest := 0
		must(t, proxy.VisitPayloads(t.Context(), h, proxy.VisitPayloadsOptions{
			Visitor: func(_ *proxy.VisitPayloadsContext, payloads []*common.Payload) ([]*common.Payload, error) {
				for _, payload := range payloads {
					largest = max(largest, proto.Size(payload))
				}
				return payloads, nil
			},
		}))
		t.Logf("%d events, %d bytes, the largest payload %d bytes", len(h.GetEvents()), proto.Size(h), largest)
		// Each is a quarter of what a server allows by default.
		if len(h.GetEvents()) > 12_800 || proto.Size(h) > 50<<20/4 || largest > 2<<20/4 {
			t.Error("that is too near the limits")
		}
	}
	replay(t, histories[len(histories)-1])
}

func TestIntegrationOversizedScheduleIsRefused(t *testing.T) {
	all := members(200, team.Member{})
	var earlier []string
	for i := range all {
		all[i].Role += strings.Repeat("x", 120)
		all[i].Needs, earlier = earlier, append(earlier, all[i].Role)
	}
	result, err := newSite(t).working(t, team.Config{Model: llmtest.New(), Members: all}).Run(t.Context(), "Go.")
	if err == nil || !strings.Contains(err.Error(), "too large") || result.Status != memory.Partial {
		t.Errorf("got %s and %v", result.Status, err)
	}
}
