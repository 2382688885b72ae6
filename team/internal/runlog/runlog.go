// Package runlog reads from a [memory.RunLog] how a run has ended, and where its turns begin.
// Package team writes that log, and knows the rest of its records.
package runlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/longtext"
)

// An Ending is how a run has ended for now.
type Ending struct {
	Status   memory.Status `json:"status"`
	Output   string        `json:"output,omitempty"`
	OutputIn string        `json:"output_in,omitempty"` // as in [memory.Outcome]
	Fault    *Fault        `json:"fault,omitempty"`
}

// EndingOf reads an entry. It returns nil for one that starts or resumes the run.
func EndingOf(e *memory.Entry) (*Ending, error) {
	var record struct {
		End *Ending `json:"end"`
	}
	if err := json.Unmarshal(e.Data, &record); err != nil {
		return nil, fmt.Errorf("%w: entry %d of a run's log: %w", memory.ErrFormat, e.Pos, err)
	}
	return record.End, nil
}

// ReadOutput returns the run's output, however long it is.
func (e *Ending) ReadOutput(ctx context.Context, store memory.Store, run string) (string, error) {
	return longtext.Read(ctx, store, run, e.OutputIn, e.Output)
}

// Err returns the run's error, in which [errors.Is] finds this module's errors.
func (e *Ending) Err() error { return e.Fault.Err() }

// Final reports whether the run stays as it is unless someone resumes it. One that has
// not ended, is paused or is suspended does not.
func (e *Ending) Final() bool {
	return e != nil && e.Status != memory.Paused && !errors.Is(e.Err(), ErrSuspended)
}

// TurnOf returns the number of the turn that an entry begins. It is
// zero for any other entry, and outside a session.
func TurnOf(e *memory.Entry) int {
	var record struct{ Header struct{ Turn int } }
	_ = json.Unmarshal(e.Data, &record) // [EndingOf] reports an entry that cannot be read
	return record.Header.Turn
}
