package llmtest

import (
	"time"

	"github.com/agentteam/agentteam/internal/recording"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
)

// Errors of a playback, for [errors.Is]. Either stops the run.
var (
	ErrDiffers = tape.ErrDiffers
	ErrOver    = tape.ErrOver // the recorded run was interrupted, or ran out of time
)

// A Recorder writes down the runs of agents and teams, for a [Player].
type Recorder struct {
	recorder *recording.Recorder
	path     string
}

// Record returns a recorder whose Close writes the file at path.
func Record(path string) *Recorder { return &Recorder{recording.NewRecorder(), path} }

// Model returns a model that answers as m does. An agent that has it as its Model is
// recorded: all its model calls, its tools' results, and what it sees of its peers.
// Put it outside any wrapper of your own.
func (r *Recorder) Model(m llm.Model) llm.Model { return r.recorder.Model(m) }

// Close writes the recording, without the secrets that the agents' redaction finds. Call it when the runs have ended.
func (r *Recorder) Close() error {
	finished, err := r.recorder.Finish()
	if err != nil {
		return err
	}
	return finished.Save(r.path)
}

// PlayConfig configures a [Player]. By default tools run for real, and calls that need approval ask for it.
type PlayConfig struct {
	// RecordedTools takes the tools' results and the decisions on them from the recording,
	// so that no tool or tool hook runs. Agents that are tools or delegates still do.
	RecordedTools bool
	// RecordedApprovals takes the decisions from the recording, and runs what was approved.
	RecordedApprovals bool
	// Patience is how long agents wait for one that the recording has next, while no
	// tool is running, before the playback fails: ten seconds.
	Patience time.Duration
}

// A Player answers agents from a recording, and holds them to its order of events. It plays once.
type Player struct{ player *recording.Player }

// Play reads a file that a [Recorder] or teamrun has written.
func Play(path string, cfg PlayConfig) (*Player, error) {
	loaded, err := recording.Load(path)
	if err != nil {
		return nil, err
	}
	player, err := recording.NewPlayer(loaded, recording.Options{Tools: cfg.RecordedTools, Approvals: cfg.RecordedApprovals, Patience: cfg.Patience})
	if err != nil {
		return nil, err
	}
	return &Player{player}, nil
}

// Model returns the stand-in for the recorded model of that name, or for the first if name is empty.
func (p *Player) Model(name string) llm.Model { return p.player.Model(name) }

// Tasks returns the task of a run that teamrun has recorded, or the message of each turn of a session.
func (p *Player) Tasks() []string { return p.player.Tasks() }

// Close returns nil if the runs have done all that the recording has, and nothing else.
// Otherwise the error is [ErrDiffers], and tells of the first difference.
func (p *Player) Close() error { return p.player.Err() }
