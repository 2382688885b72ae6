// Package team runs teams of agents. An [AgentTeam] fans its members out over
// goroutines, gives each a context targeted at its role, and holds all of them to
// one set of limits.
package team

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/stream"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team/internal/runlog"
)

// An AgentTeam is a checked [Config]. One value serves any number of runs at once.
type AgentTeam struct {
	handle

	config   Config
	store    memory.Store
	root     *group
	roster   []signature
	redactor *redact.Redactor

	mu   sync.Mutex
	live map[string]*driver // the runs in progress, by id
}

// Errors of a run, for [errors.Is]. The errors of its members are wrapped too.
var (
	ErrPartial    = runlog.ErrPartial
	ErrPaused     = agent.ErrPaused
	ErrUnknownRun = errors.New("there is no such run")
	ErrChanged    = runlog.ErrChanged
	// ErrSuspended is the cause of a run's context when its process is leaving, and another should take the run up.
	ErrSuspended = runlog.ErrSuspended
	// ErrFinished refuses a request with [Request.IfUnfinished].
	ErrFinished = errors.New("the run has finished")
)

// New checks cfg, all the way down, and returns its team.
func New(cfg Config) (*AgentTeam, error) {
	if cfg.Client == nil {
		cfg.Client = llm.NewClient(llm.ClientConfig{})
	}
	t := &AgentTeam{config: cfg, store: cfg.Store, live: map[string]*driver{}}
	t.handle = t.distribute
	if t.store == nil {
		t.store = memory.NewInMemory()
	}
	var err error
	if _, err = cfg.Limits.Resolve(); err != nil {
		return nil, err
	}
	if t.root, err = compile(cfg); err != nil {
		return nil, err
	}
	t.roster = rosterOf(cfg)
	if !cfg.Context.DisableRedaction {
		t.redactor, err = redact.New(redact.Config{Patterns: cfg.Context.RedactPatterns, Emails: cfg.Context.RedactEmails})
	}
	return t, err
}

// Config returns what the team was made from. The caller must not change what it points to.
func (t *AgentTeam) Config() Config { return t.config }

// tape returns what records the team or plays it back, which is usually [tape.None].
func (t *AgentTeam) tape() tape.Tape {
	model := t.config.Model
	for _, m := range t.config.Members {
		model = firstModel(model, m.Model)
	}
	return tape.Of(model)
}

// A Request starts a run, or resumes one.
type Request struct {
	Task   string // may be empty if the team has an objective
	Images []llm.Image
	Files  []llm.File

	// Facts are in the prompt of every member, beside the team's. In a session they stay for later turns.
	Facts []memory.Fact
	// Labels are stored with the run, and are what its tools and Go steps read with
	// [tools.Labels], whoever resumes it. A turn without any keeps those of the last.
	Labels map[string]string
	// Limits bound this request. Each that is set overrides the team's and, for the
	// length of a resume, the one that the request began with.
	Limits policy.Limits
	// Scope says whose run it is. Each role knows the facts and can recall the work of its earlier
	// runs in the scope, and spends from the scope's budget; see package memory/scope. A resume or
	// a further turn without one keeps the run's, and with another is [ErrUnknownRun].
	Scope string

	// RunID names a new run, which otherwise gets an id of its own, or the one to resume.
	RunID  string
	Resume bool
	// IfUnfinished refuses a resume with [ErrFinished] if the run has ended, and is not paused or suspended.
	IfUnfinished bool
	// Session makes it the next turn of the session that RunID names, which may be new.
	// A turn without labels keeps those of the one before. See [AgentTeam.Session].
	Session bool
}

// The kinds of event that a team adds to those of its agents.
const (
	HandedOff   agent.EventKind = "handed_off" // Agent is the sender, and Text the receiver
	RunStarted  agent.EventKind = "run_started"
	RunFinished agent.EventKind = "run_finished" // the last; Run is set
)

// An Event is something that happened in a run.
type Event struct {
	agent.Event
	RunID string  `json:"run_id"`
	Run   *Result `json:"run,omitempty"`
}

// Run does a task. The error is nil only if the status is [memory.Done]. The
// result is never nil: with any other status it holds the work so far.
func (t *AgentTeam) Run(ctx context.Context, task string) (*Result, error) {
	return t.Do(ctx, Request{Task: task})
}

// Resume goes on with a run that was paused, stopped, killed or partial. It repeats
// no finished model call or tool call, and what was spent still counts.
func (t *AgentTeam) Resume(ctx context.Context, runID string) (*Result, error) {
	return t.Do(ctx, Request{RunID: runID, Resume: true})
}

// Do is Run or Resume, with all that a [Request] can say.
func (t *AgentTeam) Do(ctx context.Context, req Request) (*Result, error) {
	return t.drive(ctx, req, nil)
}

// Stream is like Run, and yields events as they happen. The last is [RunFinished],
// with the result and Run's error. Agents wait for a slow reader, and leaving the
// loop stops the run.
func (t *AgentTeam) Stream(ctx context.Context, task string) iter.Seq2[Event, error] {
	return t.DoStream(ctx, Request{Task: task})
}

// DoStream is to Do as Stream is to Run.
func (t *AgentTeam) DoStream(ctx context.Context, req Request) iter.Seq2[Event, error] {
	return stream.Of(ctx, func(ctx context.Context, emit func(Event)) (Event, error) {
		result, err := t.drive(ctx, req, emit)
		return Event{Event: agent.Event{Kind: RunFinished}, RunID: result.RunID, Run: result}, err
	})
}

// Decide saves a decision on an approval. A run in progress here takes it up at
// once; any other does when it is resumed.
func (t *AgentTeam) Decide(ctx context.Context, approval memory.Approval, d agent.Decision) error {
	switch _, err := readRun(ctx, t.store, approval.Log.Run); {
	case errors.Is(err, ErrUnknownRun):
		return fmt.Errorf("%w: %w", agent.ErrNotWaiting, err)
	case err != nil:
		return err
	}
	if err := agent.Decide(ctx, t.store, approval, d); err != nil {
		return err
	}
	t.mu.Lock()
	live := t.live[approval.Log.Run]
	t.mu.Unlock()
	if live == nil {
		return nil
	}
	paths, err := t.released(ctx, approval, d)
	for _, path := range paths {
		live.wake(path)
	}
	return err
}
