package recording

import (
	"context"
	"errors"
	"strconv"
	"sync"

	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
)

// runNumbers tell the agents of several runs apart, since the runs' ids differ from one time to the next.
type runNumbers map[string]int

// name returns a path as it is in the first run, and with the run's number in any other.
func (n runNumbers) name(run, path string) string {
	if n[run] == 0 {
		n[run] = len(n) + 1
	}
	if n[run] == 1 {
		return path
	}
	return "run " + strconv.Itoa(n[run]) + ": " + path
}

// A Recorder is the [tape.Tape] that writes. It is safe for concurrent use.
type Recorder struct {
	tape.None

	mu        sync.Mutex
	runs      runNumbers
	agents    map[string]*Writer
	events    []*Event
	redactors []*redact.Redactor // of each event
	posted    map[columnID]int
	names     []string // of the models, the team's own first
	models    map[string]llm.Info
}

// NewRecorder returns a recorder with no events.
func NewRecorder() *Recorder {
	return &Recorder{runs: runNumbers{}, agents: map[string]*Writer{}, posted: map[columnID]int{}, models: map[string]llm.Info{}}
}

// Model returns a model that answers as m does, and has the agents that use it recorded.
func (r *Recorder) Model(m llm.Model) llm.Model {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.names = append(r.names, m.Info().Name)
	return recordedModel{m, r}
}

type recordedModel struct {
	llm.Model
	recorder *Recorder
}

func (m recordedModel) Tape() tape.Tape { return m.recorder }

func (m recordedModel) CheckSettings(s llm.Settings) error { return s.Check(m.Model) }

func (m recordedModel) Discover(ctx context.Context) error {
	if server, ok := m.Model.(llm.Discoverer); ok {
		return server.Discover(ctx)
	}
	return nil
}

// ErrEmpty says that there is nothing to save.
var ErrEmpty = errors.New("nothing was recorded: no agent with a recorded model began to work")

// Finish returns the recording without its secrets. Only now are all of those known.
func (r *Recorder) Finish(tasks ...string) (*Recording, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.events) == 0 || len(r.models) == 0 {
		return nil, ErrEmpty
	}
	recording := &Recording{Events: r.events}
	for _, task := range tasks {
		recording.Tasks = append(recording.Tasks, Text(r.redactors[0].String(task)))
	}
	for i, e := range r.events {
		e.hide(r.redactors[i])
	}
	listed := map[string]bool{}
	for _, name := range r.names {
		if info, used := r.models[name]; used && !listed[name] {
			listed[name] = true
			recording.Models = append(recording.Models, inline[llm.Info]{info})
		}
	}
	return recording, nil
}

// Track implements [tape.Tape].
func (r *Recorder) Track(a tape.Agent) tape.Track {
	return recordingTrack{r.Writer(a.Run, a.Path, a.Redactor), a.Log}
}
