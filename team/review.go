package team

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

const (
	reviewRule = phrase.Reviewer + " Approve it if it does the task well; otherwise say exactly what must change."

	// reviewerRole follows a member's role to name its reviewer, in budgets and in scopes.
	reviewerRole = "review"

	draftPrefix, reviewPrefix = "draft-", "review-"
)

type verdict struct {
	Approved bool   `json:"approved" jsonschema:"true only if the draft needs no change"`
	Feedback string `json:"feedback,omitempty" jsonschema:"what must change, if it is not approved"`
}

// A reviewLoop alternates a writer and a critic. Its children are "draft-1",
// "review-1", "draft-2" and so on, each with a fresh context.
type reviewLoop struct {
	writer, critic node
	rounds         int
}

func (l *reviewLoop) child(name string) node {
	switch {
	case strings.HasPrefix(name, draftPrefix):
		return l.writer
	case strings.HasPrefix(name, reviewPrefix):
		return l.critic
	}
	return nil
}

func (l *reviewLoop) visit(ctx context.Context, p *place, ended map[string]memory.Status) (*report, error) {
	status, draft := memory.Failed, "" // what stands if the loop ends here
	var lacking error                  // from that draft
	for round := 1; round <= l.rounds; round++ {
		for _, prefix := range []string{draftPrefix, reviewPrefix} {
			name := prefix + strconv.Itoa(round)
			if _, ok := ended[name]; !ok {
				return waitFor(schedule.Child{Name: name}), nil
			}
			outcome, err := p.outcomeOf(ctx, name)
			switch {
			case err != nil:
				return nil, err
			case !outcome.Status.Answered():
				return p.conclude(ctx, status, draft, fmt.Errorf("%s failed: %s", name, outcome.Error))
			case prefix == draftPrefix:
				status, draft, lacking = memory.Partial, outcome.Output, nil
				if outcome.Status == memory.Partial {
					lacking = fmt.Errorf("%s is partial: %s", name, outcome.Error)
				}
			case verdictIn(outcome).Approved && lacking != nil:
				return p.conclude(ctx, memory.Partial, draft, lacking)
			case verdictIn(outcome).Approved:
				return p.conclude(ctx, memory.Done, draft, nil)
			}
		}
	}
	return p.conclude(ctx, memory.Partial, draft, fmt.Errorf("it was not approved in %d rounds", l.rounds))
}

// verdictIn reads a critic's answer, which its agent has checked against the type.
func verdictIn(outcome *memory.Outcome) verdict {
	v, _ := agent.Decode[verdict](outcome.Output)
	return v
}

func (l *reviewLoop) briefFor(ctx context.Context, p *place, name string) (sharedctx.Brief, error) {
	brief, err := p.brief(ctx)
	number, reviewing := strings.CutPrefix(strings.TrimPrefix(name, draftPrefix), reviewPrefix)
	round, _ := strconv.Atoi(number)
	if !reviewing {
		round--
	}
	if err != nil || round < 1 {
		return brief, err
	}
	draft, err := p.outcomeOf(ctx, draftPrefix+strconv.Itoa(round))
	if err != nil {
		return brief, err
	}
	if reviewing {
		return brief.ForReview(draft), nil
	}
	review, err := p.outcomeOf(ctx, reviewPrefix+strconv.Itoa(round))
	if err != nil {
		return brief, err
	}
	return brief.ForRewrite(draft, verdictIn(review).Feedback), nil
}
