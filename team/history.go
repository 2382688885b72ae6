package team

import (
	"context"
	"slices"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
)

// readHistory gives the agent at a path the exchanges since the request that it last worked on.
func (r *run) readHistory(ctx context.Context, path string, last *memory.Origin, history *sharedctx.History) error {
	from := 1
	switch {
	case last != nil:
		from = max(last.Turn, 1)
	case !r.team.root.carriesOn(path):
		from = max(1, r.header.Turn-sharedctx.RecentTurns)
		history.LeftOut = from - 1
	}
	if from >= r.header.Turn {
		return nil
	}
	for stored, err := range turnsBackward(ctx, r.store, r.id) {
		if err != nil {
			return err
		}
		turn, err := stored.public(ctx, r.store, r.id)
		if err != nil {
			return err
		}
		exchange := sharedctx.Exchange{Turn: turn.Number, User: turn.Task, Answerer: turn.Answerer, Answer: turn.Output}
		tookPart := last != nil && turn.Number == from
		if tookPart {
			exchange.User = ""
		}
		if turn.Number < r.header.Turn && (!tookPart || turn.Answerer != path) {
			if exchange.Questions, err = r.questionsFor(ctx, path, turn.Number); err != nil {
				return err
			}
			history.Exchanges = append(history.Exchanges, exchange)
		}
		if turn.Number <= from {
			break
		}
	}
	slices.Reverse(history.Exchanges)
	return nil
}

// A Turn is one request of a run, and what has come of it.
type Turn struct {
	Number  int         `json:"number"` // from 1
	Started time.Time   `json:"started"`
	Task    string      `json:"task"`
	Images  []llm.Image `json:"-"`
	Files   []llm.File  `json:"-"`

	Status   memory.Status `json:"status"`
	Output   string        `json:"output"`
	Error    string        `json:"error,omitempty"`
	Answerer string        `json:"answerer,omitempty"` // the member that had the last word; empty if several make up the answer
	Handoffs []Handoff     `json:"handoffs,omitempty"`
	Spend    memory.Spend  `json:"spend"`
}

func (s storedTurn) public(ctx context.Context, store memory.Store, runID string) (Turn, error) {
	h, end := s.Header, s.ending()
	output, err := end.ReadOutput(ctx, store, runID)
	return Turn{
		Number: max(h.Turn, 1), Started: h.Started, Task: h.Task, Images: h.Images, Files: h.Files,
		Status: end.Status, Output: output, Error: end.Error, Answerer: end.Answerer, Handoffs: end.Handoffs, Spend: end.Spend,
	}, err
}

// Turns reads the turns of a session from a store, oldest first. Any other run has one.
func Turns(ctx context.Context, store memory.Store, runID string) (turns []Turn, err error) {
	for stored, err := range turnsBackward(ctx, store, runID) {
		if err != nil {
			return nil, err
		}
		turn, err := stored.public(ctx, store, runID)
		if err != nil {
			return nil, err
		}
		turns = append(turns, turn)
	}
	slices.Reverse(turns)
	return turns, nil
}
