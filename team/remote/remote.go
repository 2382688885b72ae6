// Package remote makes an agent that speaks A2A a member of a team.
package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

// How often a task is asked about: soon at first, and seldom if it takes long.
const (
	firstPoll = 50 * time.Millisecond
	lastPoll  = 2 * time.Second
)

// cancelTimeout is how long a run that has been stopped waits to tell the agent so.
const cancelTimeout = 5 * time.Second

// noListing are the ways in which an agent says that it does not list tasks, at least for this caller.
var noListing = []error{a2a.ErrUnsupportedOperation, a2a.ErrMethodNotFound, a2a.ErrUnauthenticated, a2a.ErrUnauthorized}

// Config says where an agent is.
type Config struct {
	// URL is that under which its card is, at /.well-known/agent-card.json.
	URL string
	// Token is a bearer token. Neither it nor the task goes to another host, whatever the card says.
	Token llm.Secret
	// Transport makes the requests: [http.DefaultTransport].
	Transport http.RoundTripper
	// Instructions come before the task in what the agent is sent.
	Instructions string
}

// Agent returns the [team.Member.Func] that has an agent do the member's work. It contacts nothing.
//
// The agent is sent the task, its attachments and the results that the member needs. After a
// crash or a pause the member goes on with the same task of the agent's, if that can list
// its tasks. While the task needs input, which a person gives at the agent, the run is paused.
func Agent(cfg Config) (*team.Func, error) {
	base, err := url.Parse(cfg.URL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.User != nil {
		return nil, errors.New("a remote agent needs a URL that begins with https:// or http://, and has no password")
	}
	a := &agent{
		card: base.JoinPath(".well-known", "agent-card.json").String(), host: base.Host, instructions: cfg.Instructions,
		web: &http.Client{Transport: transport{cmp.Or(cfg.Transport, http.DefaultTransport), base, cfg.Token}},
	}
	return team.FuncOf(func(ctx context.Context, step team.Step) (string, error) {
		result, err := a.work(ctx, step)
		if err != nil {
			return "", fmt.Errorf("the agent at %s: %w", a.host, err)
		}
		return result, nil
	}), nil
}

type agent struct {
	card, host, instructions string
	web                      *http.Client
}

func (a *agent) work(ctx context.Context, step team.Step) (string, error) {
	card, err := agentcard.NewResolver(a.web).Resolve(ctx, a.card)
	if err != nil {
		return "", err
	}
	client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithDefaultsDisabled(), a2aclient.WithJSONRPCTransport(a.web), a2aclient.WithRESTTransport(a.web))
	if err != nil {
		return "", err
	}
	contextID := contextOf(step)
	task, err := earlierTask(ctx, client, contextID)
	listable := !slices.ContainsFunc(noListing, func(refusal error) bool { return errors.Is(err, refusal) })
	if err != nil && listable {
		return "", err
	}
	if task == nil {
		message, err := messageOf(a.instructions, step, contextID)
		if err != nil {
			return "", err
		}
		sent, err := client.SendMessage(ctx, &a2a.SendMessageRequest{Message: message, Config: &a2a.SendMessageConfig{ReturnImmediately: true}})
		if err != nil {
			return "", err
		}
		switch sent := sent.(type) {
		case *a2a.Message:
			return answerIn(sent.Parts)
		case *a2a.Task:
			task = sent
		default:
			return "", a2a.ErrInvalidAgentResponse
		}
	}
	task, err = await(ctx, client, task.ID)
	if err != nil {
		return "", err
	}
	return resultOf(task, listable)
}

// contextOf returns a context that is the step's own, so the agent's tasks are all the record that a resume needs.
func contextOf(step team.Step) string {
	const idBytes = 16 // too many for two steps to share an id
	sum := sha256.Sum256([]byte(step.Key))
	return hex.EncodeToString(sum[:idBytes])
}

// earlierTask returns the task of an earlier try, unless that failed.
func earlierTask(ctx context.Context, client *a2aclient.Client, contextID string) (*a2a.Task, error) {
	list, err := client.ListTasks(ctx, &a2a.ListTasksRequest{ContextID: contextID})
	if err != nil {
		return nil, err
	}
	for _, task := range list.Tasks {
		if task != nil && task.ContextID == contextID && (!task.Status.State.Terminal() || task.Status.State == a2a.TaskStateCompleted) {
			return task, nil
		}
	}
	return nil, nil
}

func await(ctx context.Context, client *a2aclient.Client, id a2a.TaskID) (*a2a.Task, error) {
	defer func() {
		// A suspended run comes back for its task.
		if ctx.Err() != nil && !errors.Is(context.Cause(ctx), team.ErrSuspended) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
			defer cancel()
			_, _ = client.CancelTask(ctx, &a2a.CancelTaskRequest{ID: id}) // the member stops either way
		}
	}()
	for pause := firstPoll; ; pause = min(2*pause, lastPoll) {
		task, err := client.GetTask(ctx, &a2a.GetTaskRequest{ID: id})
		if err != nil || task.Status.State != a2a.TaskStateSubmitted && task.Status.State != a2a.TaskStateWorking {
			return task, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func resultOf(task *a2a.Task, resumable bool) (string, error) {
	said := cmp.Or(task.Status.Message, &a2a.Message{}).Parts
	state := task.Status.State
	switch {
	case state == a2a.TaskStateCompleted && len(task.Artifacts) == 0:
		return answerIn(said)
	case state == a2a.TaskStateCompleted:
		return answerIn(partsOf(task.Artifacts))
	case !state.Terminal() && resumable:
		return "", fmt.Errorf("%w: its task %s needs input: %s", tools.ErrPending, task.ID, wordsIn(said))
	default:
		return "", fmt.Errorf("its task %s stopped as %s: %s", task.ID, state, wordsIn(said))
	}
}

// maxResponse is more than any model's window holds.
const maxResponse = 32 << 20

type transport struct {
	next  http.RoundTripper
	base  *url.URL
	token llm.Secret
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != t.base.Scheme || r.URL.Host != t.base.Host {
		return nil, fmt.Errorf("it points to %s://%s, which is not its own address; if that is right, give it as the URL", r.URL.Scheme, r.URL.Host)
	}
	if token := t.token.Reveal(); token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := t.next.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	}
	return response, err
}
