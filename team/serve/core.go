package serve

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
)

// ClientLabel goes before the name of each label that a client gives, so that none can
// pose as one of [Caller.Labels].
const ClientLabel = "client."

// What a client may give as labels.
const (
	maxLabels    = 32
	maxLabelSize = 512 // a name and its value, in bytes
)

var errManyLabels = badRequest("a run may have %d labels", maxLabels)

// A submission is what a client asks of the team, through any face.
type submission struct {
	Task   string            `json:"task"`
	Images []llm.Image       `json:"images"`
	Files  []llm.File        `json:"files"`
	Labels map[string]string `json:"labels"`
}

func (t submission) empty() bool {
	return strings.TrimSpace(t.Task) == "" && len(t.Images)+len(t.Files) == 0
}

func (s *Server) request(caller Caller, t submission) (team.Request, error) {
	req := team.Request{Task: t.Task, Files: t.Files, Scope: caller.Scope, Labels: map[string]string{runs.TeamLabel: s.config.Title}}
	if t.empty() && !s.hasObjective {
		return req, badRequest("there is nothing to do: give a task")
	}
	if err := llm.CheckFiles(t.Files); err != nil {
		return req, badRequest("%v", err)
	}
	images, err := pictures(t.Images)
	if err != nil {
		return req, err
	}
	req.Images = images
	if len(t.Labels) > maxLabels {
		return req, errManyLabels
	}
	for name, value := range t.Labels {
		if name == "" || strings.Contains(name, "=") || len(name)+len(value) > maxLabelSize {
			return req, badRequest("the label %.40q needs a name without =, and at most %d bytes with its value", name, maxLabelSize)
		}
		req.Labels[ClientLabel+name] = value
	}
	maps.Copy(req.Labels, caller.Labels)
	return req, nil
}

func (s *Server) start(ctx context.Context, caller Caller, t submission) (runID string, err error) {
	req, err := s.request(caller, t)
	if err != nil {
		return "", err
	}
	return s.runs.Start(ctx, req)
}

func (s *Server) resume(ctx context.Context, runID string) error {
	run, err := s.runs.Get(ctx, runID)
	if err == nil && run.Status != memory.Done {
		_, err = s.runs.Start(ctx, team.Request{RunID: runID, Resume: true})
	}
	return err
}

// ownRuns selects all the runs that a caller may know of.
func (s *Server) ownRuns(caller Caller) memory.RunQuery {
	return memory.RunQuery{Scope: caller.Scope, Labels: map[string]string{runs.OwnerLabel: s.owner}}
}

// checkOwn passes only the caller's runs. Any other is refused as if it did not exist.
func (s *Server) checkOwn(ctx context.Context, caller Caller, runID string) error {
	var info *memory.RunInfo
	err := host.Aside(func() (err error) { // a request may go on to wait for days
		info, err = memory.InfoOf(ctx, s.store, runID)
		return err
	})
	if err == nil && (info == nil || !s.ownRuns(caller).Matches(info)) {
		return fmt.Errorf("%w: %q", team.ErrUnknownRun, runID)
	}
	return err
}

// follow reports the events after a number until the run has ended or waits for a person,
// and returns it as it then stands. It returns nil if report does not want more.
func (s *Server) follow(ctx context.Context, runID string, after int, report func(runs.Event) bool) (*runs.Run, error) {
	count, _, err := s.runs.Count(ctx, runID)
	if err != nil {
		return nil, err
	}
	if after >= count { // no event may be left to say that it rests
		run, err := s.runs.Get(ctx, runID)
		if err != nil || run.Status != memory.Running {
			return run, err
		}
	}
	for event, err := range s.runs.Watch(ctx, runID, runs.Watch{After: after}) {
		if err != nil || !report(event) {
			return nil, err
		}
		if event.Kind != runs.RunPaused && event.Kind != runs.Decided {
			continue
		}
		run, err := s.runs.Get(ctx, runID)
		if err != nil || run.Status == memory.Paused {
			return run, err
		}
	}
	return s.runs.Get(ctx, runID)
}

// progress returns a line about an event for a person who waits, or "" if it is not worth one.
func progress(e runs.Event) string {
	switch e.Kind {
	case team.RunStarted:
		return "The run " + e.RunID + " is under way"
	case agent.Started:
		return e.Agent + " is at work"
	case runs.ToolCalled:
		return e.Agent + " calls " + e.Tool
	case agent.Finished:
		return e.Agent + ": " + string(e.Status)
	default:
		return ""
	}
}
