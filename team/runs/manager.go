package runs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// OwnerLabel is the label that holds the [Config.Name] under which a run was started.
const OwnerLabel = "agentteam.owner"

// Errors of a [Manager], for [errors.Is].
var (
	ErrFull   = errors.New("too many runs are in progress")
	ErrClosed = errors.New("the process is shutting down")
	ErrNoTeam = errors.New("the manager has no team")
	ErrScope  = errors.New("the run's scope is not among the manager's Scopes")
)

// Config says whose runs a [Manager] manages.
type Config struct {
	// Team needs a Store.
	Team *team.AgentTeam
	// Name tells the team's runs from others in the store. All processes that
	// run this team give the same one.
	Name string
	// Scopes binds the manager to these: it starts, resumes and takes up no run of another.
	// "" stands for the runs with no scope. By default it works for every scope.
	Scopes []string
	// Driver does the work, such as a temporal.Runner of the Team. By default,
	// goroutines of this process do.
	Driver Driver
	// MaxRuns bounds the runs that this process has in progress, at work or queued
	// for a model: 2,000. Paused runs do not count.
	MaxRuns int

	// Store takes the place of all of the above in a process that starts no run. It watches
	// runs, and leaves its decisions and cancellations to those that have the team.
	Store memory.Store
}

// A Manager starts, watches, decides and cancels runs. It keeps nothing that the
// store does not, so any number of processes may each have one. It is safe for concurrent use.
type Manager struct {
	config Config
	store  memory.Store
	driver executor // nil without a team
	feeds  *feeds
	logger zerolog.Logger

	life       context.Context // ends at Close
	end        context.CancelFunc
	background sync.WaitGroup
	recovering atomic.Bool // set under mu

	mu   sync.Mutex
	held map[string]*hold // the runs whose end this process waits for
}

func (cfg Config) check() error {
	switch {
	case (cfg.Team == nil) == (cfg.Store == nil):
		return errors.New("a manager needs either a Team or a Store")
	case cfg.Team == nil && (cfg.Name != "" || len(cfg.Scopes) > 0 || cfg.Driver != nil || cfg.MaxRuns != 0):
		return errors.New("a manager with only a Store starts no run and sees all; Name, Scopes, Driver and MaxRuns go with a Team")
	case cfg.Team == nil:
		return nil
	case cfg.Team.Config().Store == nil:
		return errors.New("the team needs a Store to keep its runs in, such as that of package sqlite")
	case cfg.Name == "":
		return errors.New("a manager needs a Name, which tells its team's runs from others in the store")
	case cfg.MaxRuns < 0:
		return fmt.Errorf("MaxRuns is %d; make it positive, or leave it out", cfg.MaxRuns)
	}
	return nil
}

// New checks cfg and returns its manager, which the caller must close.
func New(cfg Config) (*Manager, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	teamConfig := team.Config{Store: cfg.Store}
	if cfg.Team != nil {
		teamConfig = cfg.Team.Config()
	}
	m := &Manager{
		config: cfg, store: teamConfig.Store, logger: teamConfig.Logger,
		feeds: newFeeds(teamConfig.Store, teamConfig.Context), held: map[string]*hold{},
	}
	m.life, m.end = context.WithCancel(context.Background())
	if cfg.Team == nil {
		return m, nil
	}
	m.driver = &local{team: cfg.Team, feeds: m.feeds, life: m.life}
	if cfg.Driver != nil {
		m.driver = external{cfg.Driver, m.life}
	}
	m.background.Go(m.pollOrders)
	return m, nil
}

// Config returns what the manager was made from.
func (m *Manager) Config() Config { return m.config }

// Close saves the runs that this process works on, for another to take up, and ends
// its watchers with [ErrClosed]. It leaves the store open.
func (m *Manager) Close() {
	m.mu.Lock()
	m.end()
	m.mu.Unlock()
	m.background.Wait()
}

// Start saves a request and returns its run's id. The run goes on when ctx ends.
// A session takes its next turn once the last has ended, and is [memory.ErrBusy] until then.
func (m *Manager) Start(ctx context.Context, req team.Request) (runID string, err error) {
	if m.config.Team == nil {
		return "", ErrNoTeam
	}
	if err := m.checkScope(ctx, req); err != nil {
		return "", err
	}
	if !req.Resume {
		labels := map[string]string{}
		maps.Copy(labels, req.Labels)
		labels[OwnerLabel] = m.config.Name
		req.Labels = labels
	}
	if err := m.awaitRelease(ctx, req.RunID); err != nil {
		return "", err
	}
	if !req.Session && !req.Resume {
		return m.launch(ctx, req, 0)
	}
	s, err := readState(ctx, m.store, req.RunID)
	switch {
	case errors.Is(err, team.ErrUnknownRun):
		return m.launch(ctx, req, 0)
	case err != nil:
		return "", err
	case !req.Resume && !s.ending.Final():
		return "", fmt.Errorf("%w: the session's last turn is running or paused; wait for it, decide or answer its waiting calls, or cancel it", memory.ErrBusy)
	default:
		return m.launch(ctx, req, len(s.orders))
	}
}

// A Run is where a run stands. Its status is [memory.Running] also while it waits
// for a process to take it up, and its approvals are those that can be decided.
type Run struct {
	team.Result
	Cancelled bool

	orders orders
}

// Decided reports whether a manager has been given a decision on a call's approval,
// whose number is zero, or on one of its questions.
func (r *Run) Decided(key string, number int) bool {
	return r.orders.decisionOn(approvalID{key, number}) != nil
}

// Get returns where a run stands, or [team.ErrUnknownRun].
func (m *Manager) Get(ctx context.Context, runID string) (*Run, error) {
	for {
		before, err := readState(ctx, m.store, runID)
		if err != nil {
			return nil, err
		}
		result, err := team.Load(ctx, m.store, runID)
		if err != nil {
			return nil, err
		}
		later, err := memory.At(ctx, m.store, memory.RunLog(runID), before.length)
		if err != nil {
			return nil, err
		}
		if later == nil { // otherwise it has ended or resumed meanwhile
			return before.runOf(result), nil
		}
	}
}

// Decide saves a decision on the approval with a key, as [KeyOf] gives it, and has the
// run go on. Saying the same again is no error. A key that does not wait is [agent.ErrNotWaiting].
func (m *Manager) Decide(ctx context.Context, runID, key string, d agent.Decision) error {
	return m.decide(ctx, runID, approvalID{Key: key}, d)
}

// Answer is Decide for a question: the one with that number, from 1, among those of its call.
func (m *Manager) Answer(ctx context.Context, runID, key string, number int, d agent.Decision) error {
	d.Approve = d.Answer != ""
	return m.decide(ctx, runID, approvalID{key, number}, d)
}

func (m *Manager) decide(ctx context.Context, runID string, about approvalID, d agent.Decision) error {
	run, err := m.Get(ctx, runID)
	if err != nil {
		return err
	}
	earlier := run.orders.decisionOn(about)
	if earlier != nil && earlier.Approve == d.Approve && earlier.Answer == d.Answer {
		return nil
	}
	approval := about.among(run.Approvals)
	if approval == nil {
		return fmt.Errorf("%w: %s", agent.ErrNotWaiting, run.whyNotWaiting(about))
	}
	if err := agent.Decide(ctx, m.store, *approval, d); err != nil {
		return err
	}
	return m.issue(ctx, runID, order{approvalID: about, Agent: approval.Log.Agent, Decision: &d})
}

// whyNotWaiting tells a caller what is wrong with a decision or an answer that nothing waits for.
func (r *Run) whyNotWaiting(about approvalID) string {
	if r.orders.decisionOn(about) != nil {
		return fmt.Sprintf("%q has already been decided otherwise, and that cannot be reversed", about.Key)
	}
	at := slices.IndexFunc(r.Approvals, func(a memory.Approval) bool { return idOf(a).Key == about.Key })
	switch {
	case at < 0:
		return fmt.Sprintf("%q is not among the run's approvals", about.Key)
	case r.Approvals[at].Number == 0:
		return fmt.Sprintf("%q waits for an approval, not an answer", about.Key)
	default:
		return fmt.Sprintf("%q waits for the answer to its question %d", about.Key, r.Approvals[at].Number)
	}
}

// Cancel asks a run to stop, and does not wait. It ends partial, with the work so far,
// and can be resumed. A run that has ended stays as it is.
func (m *Manager) Cancel(ctx context.Context, runID string) error {
	s, err := readEnding(ctx, m.store, runID)
	if err != nil || s.ending.Final() {
		return err
	}
	return m.issue(ctx, runID, order{Cancel: true})
}

// Delete removes a run. One in progress is [memory.ErrBusy].
func (m *Manager) Delete(ctx context.Context, runID string) error {
	if err := m.awaitRelease(ctx, runID); err != nil {
		return err
	}
	if err := m.store.Delete(ctx, runID); err != nil {
		return err
	}
	m.feeds.forget(runID)
	return nil
}
