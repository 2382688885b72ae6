package serve_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/shop"
	"github.com/agentteam/agentteam/team/runs"
	"github.com/agentteam/agentteam/team/serve"
	"github.com/agentteam/agentteam/tools"
)

// inquisitive serves a shop whose clerk's tool asks two questions.
func inquisitive(t *testing.T) client {
	t.Parallel()
	cfg := shop.Config(memory.NewInMemory(), atOnce)
	cfg.Members[2].Tools = []tools.Tool{tools.New("pay", "Pay.", func(ctx context.Context, _ map[string]int) (string, error) {
		whom, err := tools.Ask(ctx, "To whom?")
		if err != nil {
			return "", err
		}
		how, err := tools.Ask(ctx, "How?")
		return whom + " " + how, err
	})}
	return served(t, cfg, runs.Config{}, serve.Config{})
}

func TestQuestionsAreAnsweredOverHTTP(t *testing.T) {
	c := inquisitive(t)
	id := c.start("refund order-7")
	answers := "POST /runs/" + id + "/answers"
	var asked []string
	for e, err := range c.events(id, 0) {
		if must(e, err).Kind != agent.ApprovalNeeded {
			continue
		}
		asked = append(asked, e.Approval.Question)
		c.expect(http.StatusConflict, "POST /runs/"+id+"/decisions", `{"key":"clerk@1.1","approve":true}`)
		c.expect(http.StatusBadRequest, answers, `{"key":"clerk@1.1","answer":" "}`)
		c.expect(http.StatusAccepted, answers, `{"key":"clerk@1.1","answer":"Ann"}`) // the second time, it is a repeat
		if e.Approval.Number == 2 {
			c.expect(http.StatusAccepted, answers, `{"key":"clerk@1.1","number":2,"answer":"in cash"}`)
		}
	}
	if run := c.get(id); strings.Join(asked, " ") != "To whom? How?" || run.Output != "About order-7: Ann in cash" {
		t.Errorf("asked %q, and answered %q", asked, run.Output)
	}
}

func TestQuestionsAreAnsweredOverMCPAndA2A(t *testing.T) {
	const want = "About order-7: Ann in cash"
	c, replies := inquisitive(t), map[string]string{"clerk asks: To whom?": "Ann", "clerk asks: How?": "in cash"}
	for _, protocol := range protocols {
		session := c.mcp(protocol, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": replies[req.Params.Message]}}, nil
		}})
		if got := c.callTool(session, "ask_shop", "task", "refund order-7"); got.text != want {
			t.Errorf("%s: %+v", protocol, got)
		}
	}
	peer := c.a2a()
	task := must(c.tell(peer, "", a2a.NewTextPart("refund order-7")))
	must(c.tell(peer, task.ID, a2a.NewTextPart("Ann")))
	task = must(c.tell(peer, task.ID, a2a.NewDataPart(map[string]any{"key": "clerk@1.1", "number": 2, "answer": "in cash"})))
	if task.Status.State != a2a.TaskStateCompleted || task.Artifacts[0].Parts[0].Text() != want {
		t.Errorf("the task is %+v", task)
	}
}

func TestAUserCannotApproveWhatWaitsForAManager(t *testing.T) {
	t.Parallel()
	paidAs := make(chan map[string]string, 1)
	cfg := shop.Config(memory.NewInMemory(), func(ctx context.Context, key string) error {
		if strings.Contains(key, "clerk") {
			paidAs <- tools.Labels(ctx)
		}
		return nil
	})
	cfg.Members[2].Tools[0].WaitsFor = "a manager"
	ann := served(t, cfg, runs.Config{}, serve.Config{Auth: func(r *http.Request) (serve.Caller, error) {
		caller, err := byToken(r)
		if caller.Scope == "max" {
			caller.Scope, caller.DecidesFor = "ann", []string{"a manager"}
		}
		return caller, err
	}}).as("ann")
	id := decode[begun](ann.expect(http.StatusAccepted, "POST /runs", `{"task":"refund order-7","labels":{"user":"max"}}`)).RunID
	ann.until(id, runs.RunPaused)

	const yes = `{"key":"clerk@1.1","approve":true}`
	ann.expect(http.StatusForbidden, "POST /runs/"+id+"/decisions", yes)
	if _, err := ann.tell(ann.a2a(), a2a.TaskID(id), a2a.NewTextPart("approve")); !errors.Is(err, a2a.ErrUnauthorized) {
		t.Errorf("over A2A: %v", err)
	}
	eager := &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
	}}
	if got := ann.callTool(ann.mcp("", eager), "wait_for_run", "run_id", id); got.Status != memory.Paused || got.failed {
		t.Errorf("over MCP: %+v", got)
	}
	ann.as("max").expect(http.StatusAccepted, "POST /runs/"+id+"/decisions", yes)
	if labels := <-paidAs; labels["user"] != "ann" || labels["client.user"] != "max" {
		t.Errorf("the tool saw %v", labels)
	}
}
