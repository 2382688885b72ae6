package serve_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/shop"
	"github.com/agentteam/agentteam/team/runs"
	"github.com/agentteam/agentteam/team/serve"
)

func TestNoRouteShowsAnythingOfAnotherScopeOrTeam(t *testing.T) {
	t.Parallel()
	cfg := shop.Config(memory.NewInMemory(), atOnce)
	ann := served(t, cfg, runs.Config{}, serve.Config{}).as("ann")
	id := ann.say("chat", "refund order-4711").RunID
	ann.until(id, runs.RunPaused)
	if page := ann.expect(http.StatusOK, "GET /runs/"+id+"/report", ""); !strings.Contains(page, "order-4711") || strings.Contains(page, shop.Secret) {
		t.Error("the report lacks the task, or has the secret")
	}

	otherTeam := served(t, cfg, runs.Config{Name: "other"}, serve.Config{})
	for _, stranger := range []client{ann.as("bob"), ann.as("Ann"), ann.as("anyone"), otherTeam.as("ann")} {
		for _, route := range documentedRoutes(t) {
			if !strings.Contains(route, " /runs/{id}") {
				continue
			}
			const body = `{"key":"clerk@1.1","approve":true}`
			known := stranger.expect(http.StatusNotFound, strings.Replace(route, "{id}", id, 1), body)
			unknown := stranger.expect(http.StatusNotFound, strings.Replace(route, "{id}", "none", 1), body)
			if strings.Replace(known, id, "none", 1) != unknown {
				t.Errorf("%s tells that the run exists: %s", route, known)
			}
		}
		if listed := decode[page](stranger.expect(http.StatusOK, "GET /runs?scope=ann", "")); len(listed.Runs) > 0 {
			t.Errorf("listed %+v", listed)
		}
		stranger.expect(http.StatusNotFound, "GET /sessions/chat/turns", "")
		stranger.probeMCP(id)
		stranger.probeA2A(a2a.TaskID(id))
		if own := stranger.say("chat", "order-1"); own.RunID == id || own.After != 0 {
			t.Errorf("a session of the same name is %+v", own)
		}
	}
	if run := ann.get(id); run.Status != memory.Paused || len(run.Approvals) != 1 {
		t.Errorf("afterwards the run is %+v", run)
	}
	if listed := decode[page](ann.expect(http.StatusOK, "GET /runs", "")); len(listed.Runs) != 1 {
		t.Errorf("its owner has %+v", listed)
	}
}

func (c client) probeMCP(id string) {
	for _, protocol := range protocols {
		session := c.mcp(protocol, nil)
		for _, tool := range []string{"wait_for_run", "cancel_run"} {
			if got := c.callTool(session, tool, "run_id", id); !got.failed || !strings.Contains(got.text, "no such run") {
				c.Errorf("%s: %+v", tool, got)
			}
		}
	}
	result := must(c.mcp("", nil).CallTool(c.Context(), &mcp.CallToolParams{
		Name: "wait_for_run", Arguments: map[string]string{"run_id": "none"}, RequestState: id,
		InputResponses: mcp.InputResponseMap{"0 clerk@1.1": &mcp.ElicitResult{Action: "decline"}},
	}))
	if !result.IsError {
		c.Errorf("a form for another's run: %+v", result)
	}
}

func (c client) probeA2A(id a2a.TaskID) {
	peer, errs := c.a2a(), make([]error, 4)
	_, errs[0] = peer.GetTask(c.Context(), &a2a.GetTaskRequest{ID: id})
	_, errs[1] = peer.CancelTask(c.Context(), &a2a.CancelTaskRequest{ID: id})
	_, errs[2] = c.tell(peer, id, a2a.NewTextPart("approve"))
	for _, errs[3] = range peer.SubscribeToTask(c.Context(), &a2a.SubscribeToTaskRequest{ID: id}) {
		break
	}
	for i, err := range errs {
		if !errors.Is(err, a2a.ErrTaskNotFound) {
			c.Errorf("request %d: %v", i, err)
		}
	}
	if list := must(peer.ListTasks(c.Context(), &a2a.ListTasksRequest{})); len(list.Tasks)+list.TotalSize > 0 {
		c.Errorf("listed %+v", list)
	}
}

func TestOnlyAnAdminDeletesAScopeAndNoOtherWithIt(t *testing.T) {
	t.Parallel()
	c := served(t, shop.Config(memory.NewInMemory(), atOnce), runs.Config{}, serve.Config{Auth: func(r *http.Request) (serve.Caller, error) {
		caller, err := byToken(r)
		caller.Admin = caller.Scope != "bob"
		return caller, err
	}})
	ids := map[string]string{}
	for _, user := range []string{"ann", "bob", "anyone"} {
		ids[user] = c.as(user).start("order-7")
		c.as(user).until(ids[user], "")
	}
	c.as("bob").expect(http.StatusForbidden, "DELETE /scope", "")
	c.as("anyone").expect(http.StatusNotFound, "DELETE /scope", "")
	c.as("ann").expect(http.StatusNoContent, "DELETE /scope", "")
	for user, status := range map[string]int{"ann": http.StatusNotFound, "bob": http.StatusOK, "anyone": http.StatusOK} {
		c.as(user).expect(status, "GET /runs/"+ids[user], "")
	}
}
