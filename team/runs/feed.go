package runs

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// How often a watched run's logs are read. A run that this process drives says when and
// where there is news; any other is polled, the less often the longer it has been quiet.
const (
	minPoll    = 100 * time.Millisecond
	maxPoll    = 2 * time.Second
	pollGrowth = 1.5 // with each reading that finds nothing
	// quietPoll finds what a driven run did not announce, such as another process's decision.
	quietPoll = 5 * time.Second
	// restShare makes the pause after a reading this many times as long as the reading, up
	// to maxPoll. So a busy store serves fewer and larger readings, and the runs come first.
	restShare = 3
)

// maxReadings bounds what all watchers together ask of the store at once.
const maxReadings = 4

// everyLog stands for all logs, where one is named as changed.
const everyLog = ""

// feeds holds a feed for each run that is watched or driven here.
type feeds struct {
	store  memory.Store
	policy policy.Config
	slots  chan struct{} // one is taken for each reading

	mu   sync.Mutex
	open map[string]*feed
}

func newFeeds(store memory.Store, p policy.Config) *feeds {
	return &feeds{store: store, policy: p, slots: make(chan struct{}, maxReadings), open: map[string]*feed{}}
}

// A feed numbers one run's events for all of its watchers in this process.
type feed struct {
	store   memory.Store
	runID   string
	exact   bool // the team has turned redaction off
	secrets *secrets.Run
	slots   chan struct{}
	users   int // guarded by feeds.mu

	reading    sync.Mutex // guards the next block, and is held while the store is read
	numbering  numbering
	rested     time.Time // when the next reading may begin
	swept      time.Time // when all logs were last read
	poll       time.Duration
	compiled   *redact.Redactor
	compiledOf redact.Config

	mu       sync.Mutex // guards the rest, and is never held for long: the run takes it
	driven   bool
	changed  map[string]bool
	watchers map[*watcher]bool
}

// use returns a run's feed, which lasts until all who use it have called done.
func (fs *feeds) use(runID string) (f *feed, done func()) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f = fs.open[runID]
	if f == nil {
		f = &feed{
			store: fs.store, runID: runID, exact: fs.policy.DisableRedaction, secrets: secrets.Of(fs.store, runID, true),
			slots: fs.slots, changed: map[string]bool{}, watchers: map[*watcher]bool{},
			numbering: numbering{
				store: fs.store, runID: runID, cursors: map[string]*cursor{},
				rules: redact.Config{Patterns: slices.Clone(fs.policy.RedactPatterns), Emails: fs.policy.RedactEmails},
			},
		}
		fs.open[runID] = f
	}
	f.users++
	return f, func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		f.users--
		if f.users == 0 && fs.open[runID] == f {
			delete(fs.open, runID)
		}
	}
}

// forget has the watchers of a deleted run find that out, and keeps its feed from a new run of its id.
func (fs *feeds) forget(runID string) {
	fs.touch(runID, everyLog)
	fs.mu.Lock()
	defer fs.mu.Unlock()
	delete(fs.open, runID)
}

func (f *feed) setDriven(driven bool) {
	f.mu.Lock()
	f.driven = driven
	f.mu.Unlock()
	f.touch(everyLog)
}

// touch says that a log may have grown.
func (fs *feeds) touch(runID, log string) {
	fs.mu.Lock()
	f := fs.open[runID]
	fs.mu.Unlock()
	if f != nil {
		f.touch(log)
	}
}

func (f *feed) touch(log string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.changed[log] = true
	for w := range f.watchers {
		signal(w.wake)
	}
}

// hear takes an event of a driven run. It never waits for a watcher.
func (f *feed) hear(e agent.Event) {
	if e.Kind != agent.Text && e.Kind != agent.Retry && e.Kind != agent.Warning {
		f.touch(e.Agent)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for w := range f.watchers {
		w.offer(Event{Kind: e.Kind, RunID: f.runID, Time: time.Now(), Agent: e.Agent, Step: e.Totals.Steps + 1, Text: e.Text})
	}
}

// A position is how far a run's events have been numbered.
type position struct {
	count  int
	stage  agent.EventKind
	driven bool
	fresh  bool          // no news is known to wait
	wait   time.Duration // until the next reading is due
}

// advance numbers the run's news, if a reading is due or forced.
func (f *feed) advance(ctx context.Context, force bool) (position, error) {
	f.reading.Lock()
	defer f.reading.Unlock()
	if force || f.isDue() {
		if err := f.inSlot(ctx, func() error { return f.read(ctx, force) }); err != nil {
			return position{}, err
		}
	}
	n := &f.numbering
	f.mu.Lock()
	defer f.mu.Unlock()
	return position{count: n.count, stage: n.stage, driven: f.driven, fresh: len(f.changed) == 0, wait: time.Until(f.nextReading())}, nil
}

// nextReading needs both locks.
func (f *feed) nextReading() time.Time {
	switch {
	case len(f.changed) > 0:
		return f.rested
	case f.driven:
		return f.swept.Add(quietPoll)
	}
	return later(f.rested, f.swept.Add(f.poll))
}

func (f *feed) isDue() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !time.Now().Before(f.nextReading())
}

// inSlot calls read when it is this feed's turn.
func (f *feed) inSlot(ctx context.Context, read func() error) error {
	select {
	case f.slots <- struct{}{}:
		defer func() { <-f.slots }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return host.Aside(read)
}

func (f *feed) read(ctx context.Context, all bool) error {
	began, before := time.Now(), f.numbering.count
	logs := f.takeChanged()
	if all || began.Sub(f.swept) >= quietPoll || slices.Contains(logs, everyLog) {
		logs = nil
	}
	more, err := f.numbering.advance(ctx, began, logs)
	if more || err != nil {
		f.touch(everyLog)
	}
	f.rested = time.Now().Add(min(restShare*time.Since(began), maxPoll))
	if logs == nil {
		f.swept = time.Now()
	}
	f.poll = min(max(time.Duration(pollGrowth*float64(f.poll)), minPoll), maxPoll)
	if f.numbering.count > before {
		f.poll = minPoll
	}
	return err
}

func (f *feed) takeChanged() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer clear(f.changed)
	return slices.Sorted(maps.Keys(f.changed))
}

// redactor returns the rules of all the run's agents, with the secrets that f.secrets has read.
func (f *feed) redactor() (*redact.Redactor, error) {
	if f.exact {
		return nil, nil
	}
	f.reading.Lock()
	defer f.reading.Unlock()
	rules := f.numbering.rules
	if f.compiled == nil || rules.Emails != f.compiledOf.Emails || len(rules.Patterns) != len(f.compiledOf.Patterns) {
		compiled, err := redact.New(rules)
		if err != nil {
			return nil, err
		}
		f.compiled, f.compiledOf = compiled.Sharing(&f.secrets.Known), rules
	}
	return f.compiled, nil
}

// signal wakes the reader of a channel that has room for one signal, now or when it next looks.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
