package team

import (
	"context"
	"slices"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
)

// What members ask the user with ask_user is part of the conversation, so each turn keeps
// it apart from their logs. A question is recorded when it is asked, and again with its reply.

func questionsLog(run string, turn int) memory.LogID {
	return logid.Bookkeeping(memory.LogID{Run: run, Agent: logid.InTurn(turn, "")}, "questions")
}

func (t peers) PostQuestion(ctx context.Context, q sharedctx.Question) error {
	r := t.place.run
	q.Asker = t.place.path
	_, err := appendOnce(ctx, r.store, questionsLog(r.id, r.header.Turn), q) // a tool asks again each time that it is run
	return err
}

// questionsIn returns the questions of a turn, in the order in which they were asked.
func questionsIn(ctx context.Context, store memory.Store, run string, turn int) (questions []sharedctx.Question, err error) {
	records, err := journal.All[sharedctx.Question](ctx, store, questionsLog(run, turn))
	indexOf := map[string]int{}
	for _, q := range records {
		if at, asked := indexOf[q.Key]; asked {
			questions[at] = q
			continue
		}
		indexOf[q.Key] = len(questions)
		questions = append(questions, q)
	}
	return questions, err
}

// questionsFor returns those of a turn that the agent at a path does not have in its own log.
func (r *run) questionsFor(ctx context.Context, path string, turn int) ([]sharedctx.Question, error) {
	questions, err := questionsIn(ctx, r.store, r.id, turn)
	if !r.team.root.carriesOn(path) && turn != r.header.Turn { // it starts afresh at each turn
		return questions, err
	}
	return slices.DeleteFunc(questions, func(q sharedctx.Question) bool { return q.Asker == path }), err
}
