package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
)

const defaultPatience = 10 * time.Second

// Options say what a playback takes from the recording, besides the replies and the order.
type Options struct {
	Tools     bool // their results, and so the approvals too
	Approvals bool
	Patience  time.Duration // with a run in which nothing happens
}

// A Player is the [tape.Tape] that plays. It is safe for concurrent use.
type Player struct {
	recording *Recording
	options   Options
	stopped   bool // the recorded run was, so it may have left agents unstarted

	mu      sync.Mutex
	runs    runNumbers
	scripts map[string]*script
	columns map[columnID]*column
	order

	lackingFacts int // the agents whose turn it is to read a fact that has not been posted
}

// A script is one agent's events, and how far it has got with them.
type script struct {
	name    string
	cues    []*cue // yet to be played
	changed chan struct{}

	decisions map[string]*tape.Decision // by a call's place
	delegates map[string]bool           // the places of the calls that started agents

	// Only the agent's own goroutine uses these.
	conversation conversation
	compared     sent
	restartedFor *cue
	repeatedFor  *cue
	models       map[string]llm.Info
}

// A cue is an event in a playback.
type cue struct {
	*Event
	script *script
	played bool
}

// NewPlayer returns a player at the start of a recording.
func NewPlayer(r *Recording, options Options) (*Player, error) {
	options.Patience = cmp.Or(max(options.Patience, 0), defaultPatience)
	p := &Player{recording: r, options: options, runs: runNumbers{}, scripts: map[string]*script{}, columns: map[columnID]*column{}}
	p.failed, p.working = make(chan struct{}), map[*work]bool{}
	for _, e := range r.Events {
		p.script(e.Agent)
	}
	for path := range p.scripts {
		p.noteCallers(path)
	}
	checks := map[string]*conversation{}
	for i, e := range r.Events {
		checks[e.Agent] = cmp.Or(checks[e.Agent], new(conversation))
		if err := errors.Join(e.check(), checks[e.Agent].follow(e)); err != nil {
			return nil, fmt.Errorf("event %d of the recording is damaged: %w", i+1, err)
		}
		p.load(e)
	}
	return p, nil
}

func (e *Event) check() error {
	const maxAt = 1 << 24 // a log is padded up to it
	switch {
	case e.At > maxAt:
		return fmt.Errorf("no log is %d entries long", e.At)
	case e.isCall() && e.Reply == nil && len(e.Failed) == 0:
		return errors.New("it has neither a reply nor a failure")
	case e.Step > 0 && e.Request == nil:
		return errors.New("it has no request")
	}
	return nil
}

var turnMark = regexp.MustCompile(`^(run \d+: )?@\d+/`)

// noteCallers reads from a path such as "lead/reader@3.1" which calls started agents.
func (p *Player) noteCallers(path string) {
	for end := strings.LastIndexByte(path, '/'); end >= 0; end = strings.LastIndexByte(path, '/') {
		_, place, _ := strings.Cut(path[end:], "@")
		path = path[:end]
		// A member of a session keeps one log, while its children's are of one turn.
		caller := cmp.Or(p.scripts[path], p.scripts[turnMark.ReplaceAllString(path, "$1")])
		if numbers := strings.Split(place, "."); len(numbers) >= 2 && caller != nil {
			caller.delegates[numbers[0]+"."+numbers[1]] = true
		}
	}
}

func (p *Player) load(e *Event) {
	if e.Board != "" {
		p.column(e.column()).expect(cmp.Or(e.ResultOf, string(e.Fact)))
		return
	}
	script := p.script(e.Agent)
	if e.Decision != nil {
		script.decisions[e.Call] = e.Decision
		return
	}
	c := &cue{Event: e, script: script}
	script.cues = append(script.cues, c)
	p.stopped = p.stopped || e.End == tape.Stopped
	// After a resume, a caller may have taken one delegate's answer while another still
	// worked. A playback wakes it only when all have ended.
	if !e.isObservation() && !script.delegates[e.Call] {
		p.queue = append(p.queue, c)
	}
}

func (p *Player) script(name string) *script {
	if p.scripts[name] == nil {
		p.scripts[name] = &script{
			name: name, changed: make(chan struct{}),
			decisions: map[string]*tape.Decision{}, delegates: map[string]bool{}, models: map[string]llm.Info{},
		}
	}
	return p.scripts[name]
}

func (e *Event) isCall() bool { return e.Step > 0 || e.Summary > 0 }

// isObservation reports whether the event only gives its agent a figure, for which nobody has to wait.
func (e *Event) isObservation() bool { return e.Share > 0 || e.Model != nil }

// String says what the event's agent does.
func (e *Event) String() string {
	switch {
	case e.Step > 0:
		return fmt.Sprintf("takes step %d", e.Step)
	case e.Summary > 0:
		return fmt.Sprintf("asks for a summary before step %d", e.Summary)
	case e.Call != "":
		return fmt.Sprintf("gets the result of call %s (%s)", e.Call, e.Tool)
	case e.Read != nil:
		return "reads what its peers have posted"
	case e.Error != "":
		return fmt.Sprintf("ends as %s (%s)", e.End, e.Error)
	}
	return "ends as " + e.End
}

// Tasks returns the recorded run's task, or its turns' messages, as far as they are known.
func (p *Player) Tasks() []string {
	var tasks []string
	for _, task := range p.recording.Tasks {
		tasks = append(tasks, string(task))
	}
	return tasks
}

// ModelNames returns the names of the recorded models, the team's own first.
func (p *Player) ModelNames() []string {
	var names []string
	for _, m := range p.recording.Models {
		names = append(names, m.value.Name)
	}
	return names
}

// Model returns the stand-in for the recorded model of a name, or for the first if the name is empty.
// Any other name fails the playback.
func (p *Player) Model(name string) llm.Model {
	names := p.ModelNames()
	at := slices.Index(names, cmp.Or(name, names[0]))
	if at < 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		_ = p.fail("%v", suggest.Unknown("model", name, names))
	}
	return playedModel{p.recording.Models[max(at, 0)].value, p}
}

type playedModel struct {
	info   llm.Info
	player *Player
}

func (m playedModel) Info() llm.Info  { return m.info }
func (m playedModel) Tape() tape.Tape { return m.player }

func (playedModel) Generate(context.Context, *llm.Request, func(string)) (*llm.Response, error) {
	return nil, errors.New("a playback answers only an agent whose own Model is the player's, and not a wrapper around it")
}

// Plays implements [tape.Tape].
func (p *Player) Plays() bool { return true }

// Track implements [tape.Tape].
func (p *Player) Track(a tape.Agent) tape.Track {
	p.mu.Lock()
	defer p.mu.Unlock()
	return &playingTrack{Player: p, agent: a, own: p.script(p.runs.name(a.Run, a.Path))}
}

// Err returns the first difference from the recording, or else what the run has left of it.
func (p *Player) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.firstLeft(); c != nil && p.err == nil {
		return fmt.Errorf("%w: %s", tape.ErrDiffers, p.absence(c))
	}
	return p.err
}

// Left returns how many events are yet to be played, and zero once the run has differed.
func (p *Player) Left() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil || p.firstLeft() == nil {
		return 0
	}
	return len(p.queue)
}

// firstLeft passes over an agent that was only stopped, since a stop may come before it begins.
func (p *Player) firstLeft() *cue {
	at := slices.IndexFunc(p.queue, func(c *cue) bool { return !c.played && c.End != tape.Stopped })
	if at < 0 {
		return nil
	}
	return p.queue[at]
}
