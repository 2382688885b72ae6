package serve

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/runs"
)

// contextLabel keeps the context that a client has put a task in.
const contextLabel = "a2a-context"

func (s *Server) getCard(w http.ResponseWriter, r *http.Request) error {
	card := &a2a.AgentCard{
		Name: s.config.Title, Description: s.config.Description, Version: version,
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(s.baseURL(r)+"/a2a", a2a.TransportProtocolJSONRPC)},
		Capabilities:        a2a.AgentCapabilities{Streaming: true},
		DefaultInputModes:   []string{"text/plain", "application/json", llm.PDF, "image/png", "image/jpeg", "image/gif", "image/webp"},
		DefaultOutputModes:  []string{"text/plain"},
		Skills:              []a2a.AgentSkill{{ID: toolName(s.config.Title), Name: s.config.Title, Description: s.config.Description, Tags: []string{"team"}}},
	}
	if bearerToken(r) != "" { // what got the card gets the rest
		card.SecuritySchemes = a2a.NamedSecuritySchemes{"bearer": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"}}
		card.SecurityRequirements = a2a.SecurityRequirementsOptions{{"bearer": {}}}
	}
	writeJSON(w, http.StatusOK, card)
	return nil
}

// baseURL returns where the handler is, with any prefix that was stripped on the way to it.
func (s *Server) baseURL(r *http.Request) string {
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	path, _, _ := strings.Cut(r.RequestURI, "?")
	return strings.TrimSuffix(cmp.Or(s.config.URL, scheme+r.Host+strings.TrimSuffix(path, r.URL.Path)), "/")
}

func (s *Server) a2aHandler() http.Handler {
	return a2asrv.NewJSONRPCHandler(a2aFace{Server: s}, a2asrv.WithTransportKeepAlive(keepAlive))
}

// An a2aFace shows runs as A2A tasks. It has no store of tasks, as the library's own
// handler would, so a task outlives its process as its run does.
type a2aFace struct {
	*Server
	withoutPush
}

var a2aErrors = map[int]error{
	http.StatusBadRequest:           a2a.ErrInvalidParams,
	http.StatusForbidden:            a2a.ErrUnauthorized,
	http.StatusNotFound:             a2a.ErrTaskNotFound,
	http.StatusConflict:             a2a.ErrUnsupportedOperation,
	http.StatusUnsupportedMediaType: a2a.ErrUnsupportedContentType,
	http.StatusInternalServerError:  a2a.ErrInternalError,
}

// a2aError returns an error as A2A names it.
func (f a2aFace) a2aError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	refused := f.refuse(ctx, err)
	return fmt.Errorf("%w: %w", cmp.Or(a2aErrors[refused.status], a2a.ErrServerError), refused)
}

func (f a2aFace) task(ctx context.Context, id a2a.TaskID) (*a2a.Task, error) {
	if err := f.checkOwn(ctx, callerOf(ctx), string(id)); err != nil {
		return nil, err
	}
	run, err := f.runs.Get(ctx, string(id))
	if err != nil {
		return nil, err
	}
	return taskOf(run), nil
}

// settled waits until a task has ended or needs input.
func (f a2aFace) settled(ctx context.Context, id a2a.TaskID, after int) (*a2a.Task, error) {
	run, err := f.follow(ctx, string(id), after, func(runs.Event) bool { return true })
	if err != nil {
		return nil, f.a2aError(ctx, err)
	}
	return taskOf(run), nil
}

func (f a2aFace) GetTask(ctx context.Context, req *a2a.GetTaskRequest) (*a2a.Task, error) {
	task, err := f.task(ctx, req.ID)
	return task, f.a2aError(ctx, err)
}

func (f a2aFace) ListTasks(ctx context.Context, req *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	if req.Status != a2a.TaskStateUnspecified || req.StatusTimestampAfter != nil {
		return nil, fmt.Errorf("%w: tasks are selected only by their context", a2a.ErrUnsupportedOperation)
	}
	query := f.ownRuns(callerOf(ctx))
	query.Limit, query.After = min(cmp.Or(req.PageSize, memory.DefaultPage), maxPage), req.PageToken
	if req.ContextID != "" {
		query.Labels[ClientLabel+contextLabel] = req.ContextID
	}
	found, next, err := f.list(ctx, query)
	if err != nil {
		return nil, f.a2aError(ctx, err)
	}
	list := &a2a.ListTasksResponse{Tasks: make([]*a2a.Task, len(found)), PageSize: query.Limit, NextPageToken: next}
	for i, run := range found {
		list.Tasks[i] = taskOf(run)
		if !req.IncludeArtifacts {
			list.Tasks[i].Artifacts = nil
		}
	}
	list.TotalSize, err = f.count(ctx, query)
	return list, f.a2aError(ctx, err)
}

func (f a2aFace) CancelTask(ctx context.Context, req *a2a.CancelTaskRequest) (*a2a.Task, error) {
	task, err := f.task(ctx, req.ID)
	switch {
	case err != nil:
		return nil, f.a2aError(ctx, err)
	case task.Status.State == a2a.TaskStateCanceled:
		return task, nil
	case task.Status.State.Terminal():
		return nil, a2a.ErrTaskNotCancelable
	}
	if err := f.runs.Cancel(ctx, string(req.ID)); err != nil {
		return nil, f.a2aError(ctx, err)
	}
	return f.settled(ctx, req.ID, 0)
}

func (f a2aFace) SendMessage(ctx context.Context, req *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	leave, err := f.admitWatcher()
	if err != nil {
		return nil, f.a2aError(ctx, err)
	}
	defer leave()
	id, after, err := f.receive(ctx, req.Message)
	switch {
	case err != nil:
		return nil, f.a2aError(ctx, err)
	case req.Config != nil && req.Config.ReturnImmediately:
		return f.GetTask(ctx, &a2a.GetTaskRequest{ID: id})
	}
	return f.settled(ctx, id, after)
}

func (f a2aFace) SendStreamingMessage(ctx context.Context, req *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return f.stream(ctx, func() (a2a.TaskID, int, error) { return f.receive(ctx, req.Message) })
}

func (f a2aFace) SubscribeToTask(ctx context.Context, req *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	return f.stream(ctx, func() (a2a.TaskID, int, error) {
		after, err := f.join(ctx, req.ID)
		return req.ID, after, err
	})
}

// join returns the number of the newest event of a task that has not ended.
func (f a2aFace) join(ctx context.Context, id a2a.TaskID) (events int, err error) {
	task, err := f.task(ctx, id)
	if err != nil {
		return 0, err
	}
	if task.Status.State.Terminal() {
		return 0, refusal{http.StatusConflict, "the task has ended; get it, or send a message without its id"}
	}
	events, _, err = f.runs.Count(ctx, string(id))
	return events, err
}

// stream yields the task that begin returns, and its updates after an event's number.
func (f a2aFace) stream(ctx context.Context, begin func() (a2a.TaskID, int, error)) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		leave, err := f.admitWatcher()
		if err != nil {
			yield(nil, f.a2aError(ctx, err))
			return
		}
		defer leave()
		id, after, err := begin()
		if err == nil {
			err = f.updates(ctx, id, after, func(e a2a.Event) bool { return yield(e, nil) })
		}
		if err != nil {
			yield(nil, f.a2aError(ctx, err))
		}
	}
}

func (f a2aFace) updates(ctx context.Context, id a2a.TaskID, after int, yield func(a2a.Event) bool) error {
	task, err := f.task(ctx, id)
	if err != nil {
		return err
	}
	// However quick the run is, a client gets its end as updates.
	task.Status, task.Artifacts = a2a.TaskStatus{State: a2a.TaskStateWorking}, nil
	if !yield(task) {
		return nil
	}
	run, err := f.follow(ctx, string(id), after, func(e runs.Event) bool {
		line := progress(e)
		return line == "" || yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateWorking, say(task, a2a.NewTextPart(line))))
	})
	if run == nil {
		return err
	}
	task = taskOf(run)
	for _, artifact := range task.Artifacts {
		if !yield(&a2a.TaskArtifactUpdateEvent{TaskID: id, ContextID: task.ContextID, Artifact: artifact, LastChunk: true}) {
			return nil
		}
	}
	yield(a2a.NewStatusUpdateEvent(task, task.Status.State, task.Status.Message))
	return nil
}

func say(task *a2a.Task, parts ...*a2a.Part) *a2a.Message {
	return a2a.NewMessageForTask(a2a.MessageRoleAgent, task, parts...)
}

func taskOf(run *runs.Run) *a2a.Task {
	task := &a2a.Task{ID: a2a.TaskID(run.RunID), ContextID: cmp.Or(run.Labels[ClientLabel+contextLabel], run.RunID)}
	switch {
	case run.Status == memory.Running:
		task.Status.State = a2a.TaskStateWorking
	case run.Status == memory.Paused:
		task.Status = a2a.TaskStatus{State: a2a.TaskStateInputRequired, Message: say(task, inputParts(runs.Summarise(&run.Result))...)}
	case run.Status == memory.Done:
		task.Status.State = a2a.TaskStateCompleted
	case run.Cancelled:
		task.Status.State = a2a.TaskStateCanceled
	default: // a partial answer too, which must not pass for a whole one
		task.Status = a2a.TaskStatus{State: a2a.TaskStateFailed, Message: say(task, a2a.NewTextPart(run.Error))}
	}
	if run.Output != "" {
		task.Artifacts = []*a2a.Artifact{{ID: "answer", Name: "answer", Parts: a2a.ContentParts{a2a.NewTextPart(run.Output)}}}
	}
	return task
}

// withoutPush refuses what the agent card does not offer.
type withoutPush struct{}

func (withoutPush) GetTaskPushConfig(context.Context, *a2a.GetTaskPushConfigRequest) (*a2a.PushConfig, error) {
	return nil, a2a.ErrPushNotificationNotSupported
}

func (withoutPush) ListTaskPushConfigs(context.Context, *a2a.ListTaskPushConfigRequest) (*a2a.ListTaskPushConfigResponse, error) {
	return nil, a2a.ErrPushNotificationNotSupported
}

func (withoutPush) CreateTaskPushConfig(context.Context, *a2a.PushConfig) (*a2a.PushConfig, error) {
	return nil, a2a.ErrPushNotificationNotSupported
}

func (withoutPush) DeleteTaskPushConfig(context.Context, *a2a.DeleteTaskPushConfigRequest) error {
	return a2a.ErrPushNotificationNotSupported
}

func (withoutPush) GetExtendedAgentCard(context.Context, *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	return nil, a2a.ErrUnsupportedOperation
}
