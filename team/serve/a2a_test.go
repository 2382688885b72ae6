package serve_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
)

func (c client) a2a() *a2aclient.Client {
	web := &http.Client{Transport: c}
	card := must(agentcard.NewResolver(web).Resolve(c.Context(), c.url+"/.well-known/agent-card.json"))
	return must(a2aclient.NewFromCard(c.Context(), card, a2aclient.WithJSONRPCTransport(web)))
}

func message(id a2a.TaskID, part *a2a.Part) *a2a.SendMessageRequest {
	m := a2a.NewMessage(a2a.MessageRoleUser, part)
	m.TaskID, m.ContextID = id, "a context"
	return &a2a.SendMessageRequest{Message: m}
}

func (c client) tell(agent *a2aclient.Client, id a2a.TaskID, part *a2a.Part) (*a2a.Task, error) {
	result, err := agent.SendMessage(c.Context(), message(id, part))
	task, _ := result.(*a2a.Task)
	return task, err
}

func TestAnA2ATaskNeedsInputForAnApproval(t *testing.T) {
	c := servedShop(t, atOnce)
	agent := c.a2a()
	for want, reply := range map[string]*a2a.Part{
		"paid":     a2a.NewTextPart("Approve."),
		"too much": a2a.NewTextPart("deny: too much"),
		"] paid":   a2a.NewDataPart(map[string]any{"key": "clerk@1.1", "approve": true}),
	} {
		task := must(c.tell(agent, "", a2a.NewTextPart("refund order-7")))
		if task.Status.State != a2a.TaskStateInputRequired || task.ContextID != "a context" || !strings.Contains(task.Status.Message.Parts[0].Text(), `{"dollars":5}`) {
			t.Fatalf("the task is %+v", task)
		}
		for _, unclear := range []*a2a.Part{a2a.NewTextPart("do not approve"), a2a.NewTextPart("yes: but half"), a2a.NewDataPart(map[string]any{"key": "clerk@1.1"})} {
			if _, err := c.tell(agent, task.ID, unclear); !errors.Is(err, a2a.ErrInvalidParams) {
				t.Errorf("%+v: %v", unclear, err)
			}
		}
		task = must(c.tell(agent, task.ID, reply))
		if task.Status.State != a2a.TaskStateCompleted || !strings.HasSuffix(task.Artifacts[0].Parts[0].Text(), want) {
			t.Errorf("after %+v the task is %+v", reply, task)
		}
		if _, err := c.tell(agent, task.ID, reply); !errors.Is(err, a2a.ErrUnsupportedOperation) {
			t.Errorf("a message to a task that has ended: %v", err)
		}
		if _, err := agent.CancelTask(t.Context(), &a2a.CancelTaskRequest{ID: task.ID}); !errors.Is(err, a2a.ErrTaskNotCancelable) {
			t.Errorf("cancelling a task that has ended: %v", err)
		}
	}
	if _, err := c.tell(agent, "", a2a.NewFileURLPart(a2a.URL(c.url), "text/plain")); !errors.Is(err, a2a.ErrUnsupportedContentType) {
		t.Errorf("a file by its URL: %v", err)
	}
}

func TestAnA2ATaskOutlivesItsStreamAndCanBeCancelled(t *testing.T) {
	c := servedShop(t, never)
	agent := c.a2a()
	var id a2a.TaskID
	for event, err := range agent.SendStreamingMessage(t.Context(), message("", a2a.NewTextPart("order-7"))) {
		id = must(event, err).TaskInfo().TaskID
		break
	}
	if task := must(agent.GetTask(t.Context(), &a2a.GetTaskRequest{ID: id})); task.Status.State != a2a.TaskStateWorking {
		t.Errorf("the task is %+v", task)
	}
	var final a2a.TaskState
	for event, err := range agent.SubscribeToTask(t.Context(), &a2a.SubscribeToTaskRequest{ID: id}) {
		switch event := must(event, err).(type) {
		case *a2a.Task:
			if task := must(agent.CancelTask(t.Context(), &a2a.CancelTaskRequest{ID: id})); task.Status.State != a2a.TaskStateCanceled {
				t.Errorf("the task is %+v", task)
			}
		case *a2a.TaskStatusUpdateEvent:
			final = event.Status.State
		}
	}
	if final != a2a.TaskStateCanceled {
		t.Errorf("the stream ends in %s", final)
	}
}
