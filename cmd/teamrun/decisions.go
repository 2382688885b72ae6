package main

import (
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/runs"
)

// allCalls stands for every waiting call that is not decided by its key.
const allCalls = "all"

type decisionFlags struct {
	approve, deny []string // keys
	allow         []string // tools
	answers       []string
	reason        string
}

// match returns the decision on each waiting call that the flags decide.
func (f *decisionFlags) match(waiting []memory.Approval) (map[memory.Approval]agent.Decision, error) {
	if f.reason != "" && len(f.deny) == 0 {
		return nil, usagef("--reason goes with --deny")
	}
	keys := []string{allCalls}
	for _, a := range waiting {
		keys = append(keys, runs.KeyOf(a))
	}
	for _, key := range slices.Concat(f.approve, f.deny) {
		switch {
		case len(waiting) == 0:
			return nil, usagef("no call of this run waits for approval; resume it without --approve or --deny")
		case !slices.Contains(keys, key):
			return nil, usageError{suggest.Unknown("call", key, keys)}
		case slices.Contains(f.approve, key) && slices.Contains(f.deny, key):
			return nil, usagef("%q is both approved and denied; choose one", key)
		}
	}
	decisions := map[memory.Approval]agent.Decision{}
	for _, a := range waiting {
		for _, key := range []string{allCalls, runs.KeyOf(a)} {
			switch approved := slices.Contains(f.approve, key); {
			case slices.Contains(f.deny, key):
				decisions[a] = agent.Decision{Reason: f.reason}
			case approved && a.Question == "":
				decisions[a] = agent.Decision{Approve: true}
			case approved && key != allCalls:
				return nil, usagef("%q is a question; give it --answer, or decline it with --deny", key)
			}
		}
	}
	return decisions, f.matchAnswers(waiting, decisions)
}

// matchAnswers adds the answers to decisions.
func (f *decisionFlags) matchAnswers(waiting []memory.Approval, decisions map[memory.Approval]agent.Decision) error {
	questions, _ := questionsAndCalls(waiting)
	for _, text := range f.answers {
		at := slices.IndexFunc(questions, func(q memory.Approval) bool { return strings.HasPrefix(text, runs.KeyOf(q)+"=") })
		switch {
		case len(questions) == 0:
			return usagef("no question of this run waits for an answer; resume it without --answer")
		case at >= 0:
			text = strings.TrimPrefix(text, runs.KeyOf(questions[at])+"=")
		case len(questions) > 1:
			return usagef("%d questions wait, so say which this answers, as in --answer %s", len(questions), shellWord(runs.KeyOf(questions[0])+"=TEXT"))
		}
		question := questions[max(at, 0)]
		switch {
		case strings.TrimSpace(text) == "":
			return usagef("--answer is empty; to decline a question, use --deny")
		case decisions[question].Answer != "" || slices.Contains(f.deny, runs.KeyOf(question)):
			return usagef("%q is answered twice, or both answered and declined; choose one", runs.KeyOf(question))
		}
		decisions[question] = agent.Decision{Answer: text}
	}
	return nil
}

func questionsAndCalls(waiting []memory.Approval) (questions, calls []memory.Approval) {
	for _, a := range waiting {
		if a.Question != "" {
			questions = append(questions, a)
		} else {
			calls = append(calls, a)
		}
	}
	return questions, calls
}
