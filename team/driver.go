package team

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// A driver works through a run's schedule on goroutines. Only its loop touches
// the schedule; other goroutines send it functions to call.
type driver struct {
	*run
	schedule *schedule.State
	group    errgroup.Group
	inbox    chan func()
	over     chan struct{}
	stop     context.CancelCauseFunc

	asked  map[memory.Approval]bool
	asking int
	causes
}

// drive takes a request to its result, and then any message that waits behind it.
func (t *AgentTeam) drive(ctx context.Context, req Request, emit func(Event)) (*Result, error) {
	return t.converse(ctx, req, func(ctx context.Context, req Request) (*Result, error) { return t.driveTurn(ctx, req, emit) })
}

func (t *AgentTeam) driveTurn(ctx context.Context, req Request, emit func(Event)) (*Result, error) {
	id, err := t.runID(req)
	if err != nil {
		return t.unstarted(id, err)
	}
	unlock, err := t.store.Lock(ctx, id)
	if err != nil {
		return t.unstarted(id, err)
	}
	keep := true
	defer func() {
		unlock()
		if !keep {
			_ = t.store.Delete(context.WithoutCancel(ctx), id) // fails only if another call has taken the run up
		}
	}()
	r, err := t.open(ctx, id, req, nil)
	if err != nil {
		return t.unstarted(id, err)
	}
	if emit != nil {
		r.emit = func(e agent.Event) {
			e.Agent = logid.Path(e.Agent)
			emit(Event{Event: e, RunID: id})
		}
		r.emit(agent.Event{Kind: RunStarted})
	}

	status, cause := t.workOn(ctx, r)
	end, err := r.end(ctx, status, cause)
	result, err := t.resultAfter(ctx, id, r.header, end, err)
	keep = t.config.Store != nil || result.Status == memory.Paused || result.Turn > 0
	return result, err
}

// workOn takes a run as far as it goes, and returns its status with what stopped it or what its members failed of.
func (t *AgentTeam) workOn(ctx context.Context, r *run) (memory.Status, error) {
	d := &driver{run: r, schedule: schedule.New(r.limits.Concurrency), inbox: make(chan func()), over: make(chan struct{}), asked: map[memory.Approval]bool{}}
	t.mu.Lock()
	t.live[r.id] = d
	t.mu.Unlock()
	d.work(ctx)
	t.mu.Lock()
	delete(t.live, r.id)
	t.mu.Unlock()
	return d.schedule.Outcome(), d.cause()
}

// work returns when nothing can go on, and leaves no goroutine behind.
func (d *driver) work(ctx context.Context) {
	ctx, cancel := d.within(ctx, time.Now())
	defer cancel()
	ctx, d.stop = context.WithCancelCause(ctx)
	for {
		if ctx.Err() != nil {
			d.schedule.Halted, d.halt = true, cmp.Or(d.halt, context.Cause(ctx))
		}
		for job, ok := d.schedule.Next(); ok; job, ok = d.schedule.Next() {
			d.group.Go(func() error {
				rep := d.visit(ctx, job)
				d.inbox <- func() { d.finish(ctx, job.Path, rep) }
				return nil
			})
		}
		if d.schedule.Running == 0 && (d.asking == 0 || d.schedule.Outcome() != memory.Paused) {
			break
		}
		(<-d.inbox)()
	}
	d.stop(nil)
	close(d.over)
	_ = d.group.Wait() // failures travel in reports, so that one does not cancel its siblings
}

func (d *driver) finish(ctx context.Context, path string, rep *report) {
	if ctx.Err() != nil && errors.Is(rep.err, context.Canceled) {
		rep.err = context.Cause(ctx) // a store that is interrupted does not say why
	}
	d.schedule.Finish(path, rep.Report)
	d.note(path, rep.Status, rep.err)
	if rep.interrupts() {
		d.stop(rep.err)
	}
	d.ask(ctx, rep.approvals)
}

func (d *driver) wake(path string) { d.send(func() { d.schedule.Wake(path) }) }

func (d *driver) send(do func()) {
	select {
	case d.inbox <- do:
	case <-d.over:
	}
}
