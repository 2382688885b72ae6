package team

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A runRecord is an entry of a run's own log: its header, an ending, or, with
// neither, a resume.
type runRecord struct {
	Header    *header    `json:"header,omitempty"`
	End       *ending    `json:"end,omitempty"`
	Execution *execution `json:"turn,omitempty"` // with a start or resume that processes share; [memory.CheckUnshared] reads it
}

type header struct {
	Task    string            `json:"task,omitempty"`
	Images  []llm.Image       `json:"images,omitempty"`
	Files   []llm.File        `json:"files,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Started time.Time         `json:"started"`
	Roster  []signature       `json:"roster"`
}

type ending struct {
	Status  memory.Status `json:"status"`
	Output  string        `json:"output,omitempty"`
	Error   string        `json:"error,omitempty"`
	Missing []Gap         `json:"missing,omitempty"`
	Fault   *fault        `json:"fault,omitempty"`
}

func runLog(id string) memory.LogID { return memory.RunLog(id) }

// readRun returns a run's header, with the ending or the execution of its newest record.
func readRun(ctx context.Context, store memory.Store, id string) (runRecord, error) {
	records, err := journal.All[runRecord](ctx, store, runLog(id))
	if err != nil {
		return runRecord{}, err
	}
	if len(records) == 0 || records[0].Header == nil {
		return runRecord{}, fmt.Errorf("%w: %q", ErrUnknownRun, id)
	}
	last := records[len(records)-1]
	return runRecord{records[0].Header, last.End, last.Execution}, nil
}

// A signature tells whether a member is the one that a run began with. It leaves
// out what may change on a resume: models, context settings and limits.
type signature struct {
	Role   string `json:"role"`
	Hash   string `json:"hash"`
	OnCall bool   `json:"on_call,omitempty"`
}

// rosterOf returns the signatures of a team that compile has accepted.
func rosterOf(cfg Config) []signature {
	_ = arrange(&cfg)
	roster := make([]signature, 0, len(cfg.Members)+1)
	for _, m := range cfg.everyone() {
		// This text is part of the stored format.
		text := fmt.Appendf(nil, "%q %q %q %q %q %t %t", m.Instructions, m.Needs, m.Delegates, m.Items, m.ItemsFrom, m.OnCall, m.Review != nil)
		if m.Team != nil {
			for _, inner := range m.Team.roster {
				text = fmt.Appendf(text, " %q %s", inner.Role, inner.Hash)
			}
		}
		roster = append(roster, signature{m.Role, fmt.Sprintf("%.8x", sha256.Sum256(text)), m.OnCall})
	}
	return roster
}

func compareRosters(then, now []signature) error {
	hashes := make(map[string]string, len(then))
	for _, s := range then {
		hashes[s.Role] = s.Hash
	}
	for _, s := range now {
		switch hash, ok := hashes[s.Role]; {
		case !ok:
			return fmt.Errorf("%w: %s is new", ErrChanged, s.Role)
		case hash != s.Hash:
			return fmt.Errorf("%w: the instructions, needs, delegates or items of %s differ", ErrChanged, s.Role)
		}
		delete(hashes, s.Role)
	}
	for _, s := range then {
		if _, gone := hashes[s.Role]; gone {
			return fmt.Errorf("%w: %s is gone", ErrChanged, s.Role)
		}
	}
	return nil
}
