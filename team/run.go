package team

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/host/account"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/schedule"
	"github.com/agentteam/agentteam/team/internal/turnstore"
	"github.com/agentteam/agentteam/tools"
)

// A run is what one process holds of one run of a team. All of it can be read again from the store.
type run struct {
	team      *AgentTeam
	id        string
	header    *header       // of the request, which in a session is its newest turn
	limits    policy.Limits // resolved
	store     memory.Store
	scope     *scope.Scope      // nil if it has none
	execution *execution        // nil unless other processes work on it too
	emit      func(agent.Event) // nil if nobody listens
	account   *account.Account
	secrets   *secrets.Run
	shared    cache[sharedState]
	items     cache[[]string]
	standIns  cache[[]string] // for the members that were left out
}

// newRun returns the run of a request. override has the limits that a resume sets.
func (t *AgentTeam) newRun(id string, h *header, shared *execution, override policy.Limits) *run {
	r := &run{team: t, id: id, header: h, execution: shared, store: turnstore.For(t.store, id, h.Turn, shared != nil)}
	r.scope, _ = scope.New(t.store, h.Scope) // only an empty name is left to fail
	r.secrets = secrets.Of(r.store, id, shared != nil)
	r.limits, _ = override.Over(h.Limits).Over(t.config.Limits).Resolve() // each has been checked
	if t.tape().Plays() {                                                 // its order keeps to the recorded limit, and whoever is next must never lack a slot
		r.limits.Concurrency = math.MaxInt
	}
	r.account = account.New(r.limits, r.ledgerAt(logid.Bookkeeping(memory.LogID{Run: id}, "account")))
	return r
}

// within returns the context of work that started or resumed at start: it has the request's labels and its limit on time.
func (r *run) within(ctx context.Context, start time.Time) (context.Context, context.CancelFunc) {
	return host.WithinTimeFrom(tools.WithLabels(ctx, r.header.Labels), r.limits, start)
}

// redactor returns the team's rules, with all the secrets that the run has come across.
func (r *run) redactor() *redact.Redactor { return r.team.redactor.Sharing(&r.secrets.Known) }

// ledgerAt says where to keep reservations. They outlive no execution, so they are
// stored only for other processes to see.
func (r *run) ledgerAt(log memory.LogID) journal.Place {
	if r.execution == nil {
		return journal.Place{}
	}
	log.Agent += "-" + r.execution.ID
	return journal.Place{Store: r.store, Log: log, Remote: true}
}

// runID returns the id that a request is for.
func (t *AgentTeam) runID(req Request) (string, error) {
	if err := errors.Join(llm.CheckFiles(req.Files), req.Limits.Check(), checkFacts(req.Facts...), t.checkScope(req.Scope)); err != nil {
		return req.RunID, err
	}
	switch asks := strings.TrimSpace(req.Task) != "" || len(req.Images)+len(req.Files) > 0; {
	case req.Resume && (asks || len(req.Labels)+len(req.Facts) > 0):
		return req.RunID, errors.New("a resumed run keeps its task, facts and labels; give only its id, and any new limits")
	case req.IfUnfinished && !req.Resume:
		return req.RunID, errors.New("IfUnfinished goes with Resume")
	case req.Session && !req.Resume && !asks:
		return req.RunID, errEmptyMessage
	case !req.Resume && !asks && t.config.Objective == "":
		return req.RunID, errors.New("there is nothing to do: give a task, or give the team an objective")
	case !req.Resume && req.RunID == "":
		return logid.NewRun(), nil
	}
	return req.RunID, logid.Check("run id", req.RunID)
}

// open records that a run starts or resumes, and returns it.
func (t *AgentTeam) open(ctx context.Context, id string, req Request, shared *execution) (*run, error) {
	var err error
	if req.Scope, err = t.scopeFor(ctx, id, req); err != nil {
		return nil, err
	}
	stored, err := readRun(ctx, t.store, id)
	switch {
	case !req.Resume && !req.Session && err == nil:
		return nil, existsError(id)
	case !req.Resume && !req.Session && errors.Is(err, ErrUnknownRun):
		return t.begin(ctx, id, t.headerOf(req), shared)
	case errors.Is(err, ErrUnknownRun):
		return t.beginSession(ctx, id, req, shared, err)
	case err != nil:
		return nil, err
	case req.IfUnfinished && stored.finished():
		return nil, ErrFinished
	case stored.Execution != nil && shared == nil:
		return nil, fmt.Errorf("%w: %s is with a distributed driver; wait for it, or cancel it there", memory.ErrBusy, id)
	}
	switch next, err := t.nextTurn(ctx, id, req, stored); {
	case err != nil:
		return nil, err
	case next != nil:
		return t.begin(ctx, id, next, shared)
	}
	if err := compareRosters(stored.Header.Roster, t.roster); err != nil {
		return nil, err
	}
	r := t.newRun(id, stored.Header, shared, req.Limits)
	if err := r.secrets.Sync(ctx); err != nil {
		return nil, err
	}
	if err := r.restoreAccount(ctx); err != nil {
		return nil, err
	}
	return r, journal.Append(ctx, t.store, memory.RunLog(id), runRecord{Execution: shared, Limits: req.Limits})
}

func existsError(id string) error {
	return fmt.Errorf("the run %s exists already; resume it, or choose another id", id)
}

func (t *AgentTeam) headerOf(req Request) *header {
	h := &header{Task: req.Task, Images: req.Images, Files: req.Files, Labels: maps.Clone(req.Labels), Started: time.Now(), Roster: t.roster}
	h.Limits, h.Scope = req.Limits, req.Scope
	for _, fact := range req.Facts {
		h.remember(fact)
	}
	return h
}

// begin records a new request.
func (t *AgentTeam) begin(ctx context.Context, id string, h *header, shared *execution) (*run, error) {
	r := t.newRun(id, h, shared, policy.Limits{})
	if h.Turn > 1 {
		if err := r.secrets.Sync(ctx); err != nil {
			return nil, err
		}
	}
	return r, journal.Append(ctx, t.store, memory.RunLog(id), runRecord{Header: h, Execution: shared})
}

// restoreAccount counts what the request has spent and delegated so far.
func (r *run) restoreAccount(ctx context.Context) error {
	logs, err := r.store.Logs(ctx, r.id)
	if err != nil {
		return err
	}
	for _, name := range slices.DeleteFunc(logs, logid.IsBookkeeping) {
		outcome, err := outcomeIn(ctx, r.store, memory.LogID{Run: r.id, Agent: name}, r.header.Turn)
		if err != nil {
			return err
		}
		if err := r.account.Count(ctx, name, outcome.Totals.Spend); err != nil {
			return err
		}
	}
	return nil
}

// visit does one job. Whatever keeps the runtime from doing it stops the run.
func (r *run) visit(ctx context.Context, job schedule.Job) *report {
	p, err := r.locate(job.Path)
	if err == nil && r.execution != nil {
		err = r.secrets.Sync(ctx)
	}
	var rep *report
	if err == nil {
		rep, err = p.visit(ctx, job.Ended)
	}
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return &report{Report: schedule.Report{Status: memory.Stopped}, err: err}
	}
	return rep
}

func (p *place) visit(ctx context.Context, ended map[string]memory.Status) (rep *report, err error) {
	rep, err = p.branch(ctx)
	if _, isAgent := p.node.(*worker); rep == nil && err == nil && !isAgent { // an agent sees to this itself
		rep, err = p.concluded(ctx)
	}
	if rep == nil && err == nil {
		rep, err = p.node.visit(ctx, p, ended)
	}
	if err != nil {
		return nil, err
	}
	return rep, p.tellTeam(ctx, rep)
}

// tellTeam posts a member's result for its peers, or returns why its failure stops the run.
func (p *place) tellTeam(ctx context.Context, rep *report) error {
	team := p.team()
	if team == nil {
		return nil
	}
	g, _ := team.node.(*group)
	switch {
	case rep.Status == memory.Failed && g.failFast:
		return failedFast(p.path, rep.err)
	case rep.handedOff || !g.shared.HasExcerpts():
	case rep.Status.Answered() && (p.parent == team || logid.IsDelegated(p.name)):
		shared, err := p.run.sharedBy(ctx, team)
		if err != nil {
			return err
		}
		label := logid.Role(p.name)
		if rep.Status == memory.Partial {
			label += " (partial)"
		}
		return shared.board.PostResult(ctx, sharedctx.Post{Author: p.path, Excerpt: g.shared.Excerpt(label, rep.output)})
	}
	return nil
}
