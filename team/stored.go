package team

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team/internal/runlog"
)

// A runRecord is an entry of a run's own log: the header of a request, an ending, or,
// with neither, a resume. A session has a header for each turn.
type runRecord struct {
	Header    *header    `json:"header,omitempty"`
	End       *ending    `json:"end,omitempty"`
	Execution *execution `json:"turn,omitempty"` // with a start or resume that processes share; [memory.CheckUnshared] reads it

	Limits policy.Limits `json:"limits,omitzero"` // of a resume
	// AnswerLimits are those of a message that answered a question. They hold for the rest of the turn.
	AnswerLimits policy.Limits `json:"answer_limits,omitzero"`
}

type header struct {
	Task    string            `json:"task,omitempty"`
	Images  []llm.Image       `json:"images,omitempty"`
	Files   []llm.File        `json:"files,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Limits  policy.Limits     `json:"limits,omitzero"`
	Scope   string            `json:"scope,omitempty"`
	Started time.Time         `json:"started"` // [memory.InfoIn] reads this, the scope and the labels
	Roster  []signature       `json:"roster"`

	Remembered []remembered `json:"remembered,omitempty"` // the request's facts, and those of earlier turns

	// In a session:
	Turn      int    `json:"turn,omitempty"`
	Holder    string `json:"holder,omitempty"`     // as the turn began
	MailTaken int    `json:"mail_taken,omitempty"` // how much of the inbox this turn and the earlier ones stand for
}

type ending struct {
	runlog.Ending
	Error   string `json:"error,omitempty"`
	Missing []Gap  `json:"missing,omitempty"`

	Answerer string       `json:"answerer,omitempty"` // the member whose result is the output, if one's is
	Holder   string       `json:"holder,omitempty"`
	Handoffs []Handoff    `json:"handoffs,omitempty"`
	Spend    memory.Spend `json:"spend,omitzero"`
}

// A storedTurn is one request of a run, with the ending or the execution of its newest record.
type storedTurn struct {
	runRecord
	paused bool // when it last ended, though it may have been resumed since
}

// finished reports whether the turn stays as it is unless someone resumes it.
func (s storedTurn) finished() bool { return s.End != nil && s.End.Final() }

// ending returns how the turn has ended, or that it is running.
func (s storedTurn) ending() *ending {
	return cmp.Or(s.End, &ending{Ending: runlog.Ending{Status: memory.Running}})
}

// readRun returns the newest request of a run.
func readRun(ctx context.Context, store memory.Store, id string) (storedTurn, error) {
	for turn, err := range turnsBackward(ctx, store, id) {
		return turn, err
	}
	return storedTurn{}, fmt.Errorf("%w: %q", ErrUnknownRun, id)
}

// turnsBackward yields a run's requests, newest first.
func turnsBackward(ctx context.Context, store memory.Store, id string) iter.Seq2[storedTurn, error] {
	return func(yield func(storedTurn, error) bool) {
		var turn storedTurn
		var answerLimits policy.Limits
		newest, ended := true, false
		for record, err := range journal.Backward[runRecord](ctx, store, memory.RunLog(id)) {
			if err != nil {
				yield(storedTurn{}, err)
				return
			}
			if newest {
				turn.runRecord, newest = record, false
			}
			if record.End != nil && !ended {
				turn.paused, ended = record.End.Status == memory.Paused, true
			}
			answerLimits = answerLimits.Over(record.AnswerLimits)
			if record.Header == nil {
				continue
			}
			turn.Header = record.Header
			turn.Header.Limits = answerLimits.Over(turn.Header.Limits)
			if !yield(turn, nil) {
				return
			}
			turn, newest, ended = storedTurn{}, true, false
			answerLimits = policy.Limits{}
		}
	}
}
