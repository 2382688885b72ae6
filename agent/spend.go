package agent

import (
	"context"
	"strings"

	"github.com/agentteam/agentteam/internal/account"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy/gate"
)

// The keys of the records by which an agent's log accounts for calls that gave no reply.
const (
	resumedKey = "resumed" // work has begun again, so a call may be in flight
	lostKey    = "lost"    // Spend is that of attempts that failed, or that a crash interrupted
)

// reserve holds room for req in the shared budget and the run's account. It
// returns req with the output cap that the limits leave.
func (s *Session) reserve(ctx context.Context, g *gate.Gate, req *llm.Request, size int) (*llm.Request, error) {
	defer s.deadline.resume(s.deadline.pause()) // waiting for others is not the agent's own time
	if err := s.logLosses(ctx); err != nil {
		return nil, err
	}
	name := s.seat.Log.Agent
	if s.seat.Pool != nil {
		if err := s.seat.Pool.Hold(ctx, name, size); err != nil {
			return nil, err
		}
	}
	price := g.Model.Price
	if llm.IsDearTier(req.Settings.ServiceTier) { // A cheaper one is only asked for, and may not be had.
		price = price.AtTier(req.Settings.ServiceTier)
	}
	output, err := s.seat.Account.Reserve(ctx, account.Claim{Agent: name, Spent: s.spent(), Price: price, Input: g.AtMost(size), Output: req.MaxOutput})
	if err != nil || output == req.MaxOutput {
		return req, err
	}
	capped := *req
	capped.MaxOutput = output
	return &capped, nil
}

// spendOf prices a reply, by our own counts if the provider reported none.
func spendOf(resp *llm.Response, g *gate.Gate, size int) memory.Spend {
	spend := memory.Spend{Usage: resp.Usage}
	if spend.Usage == (llm.Usage{}) {
		spend.Usage = llm.Usage{Input: size, Output: g.Counter.Message(resp.Message)}
	}
	cost, known := resp.Bill.Cost(g.Model.Price, spend.Usage)
	spend.Cost, spend.Unpriced = cost, !known
	return spend
}

// countLoss counts an attempt that gave no reply. What the provider reported of it
// may be nothing, or only its start, so our own estimate is the least.
func (s *Session) countLoss(g *gate.Gate, reported, estimate llm.Usage) {
	if reported.Input == 0 {
		reported.Input = estimate.Input
	}
	reported.Output = max(reported.Output, estimate.Output)
	lost := &llm.Response{Message: new(llm.Message), Usage: reported}
	if tier := s.agent.config.Settings.ServiceTier; llm.IsDearTier(tier) {
		lost.Bill.Tier = tier
	}
	s.unlogged = s.unlogged.Add(spendOf(lost, g, estimate.Input))
}

// logLosses saves what calls without a reply have used, so that a crash during the next cannot erase it.
func (s *Session) logLosses(ctx context.Context) error {
	if s.unlogged == (memory.Spend{}) {
		return nil
	}
	return s.appendSpending(ctx, memory.Entry{Kind: memory.KindRecord, Key: lostKey})
}

// countCrash counts the call that was in flight when an earlier process died. To
// record every call before it is made would double a step's writes. Instead, work
// that ends leaves an outcome, so a log without one that stands at the model's
// turn has lost a call.
func (s *Session) countCrash(ctx context.Context, crashed bool) error {
	if s.log.Outcome != nil && s.awaitsModel() {
		return s.log.Append(ctx, memory.Entry{Kind: memory.KindRecord, Key: resumedKey})
	}
	if !crashed {
		return nil
	}
	size, _ := s.gate.Check(s.log.Prompt()) // it is measured even if it does not fit
	totals := s.log.Totals
	s.countLoss(s.gate, llm.Usage{}, llm.Usage{Input: min(size.Tokens, s.gate.Model.Window), Output: totals.Spend.Output / max(totals.Steps, 1)})
	if err := s.logLosses(ctx); err != nil {
		return err
	}
	return s.seat.Account.Settle(ctx, s.seat.Log.Agent, s.spent())
}

// spent returns what the agent has used since the newest request.
func (s *Session) spent() memory.Spend {
	all, earlier := s.log.Totals.Spend.Add(s.unlogged), s.log.Earlier.Spend
	return memory.Spend{Usage: llm.Usage{Input: all.Input - earlier.Input, Output: all.Output - earlier.Output}, Cost: all.Cost - earlier.Cost}
}

// takeSpend returns what no entry has recorded yet, for the next one.
func (s *Session) takeSpend() *memory.Spend {
	spend := s.unlogged
	s.unlogged = memory.Spend{}
	if spend == s.unlogged {
		return nil
	}
	return &spend
}

// appendSpending logs entries, the first with what no entry has recorded yet.
func (s *Session) appendSpending(ctx context.Context, entries ...memory.Entry) error {
	unlogged := s.unlogged
	entries[0].Spend = s.takeSpend()
	err := s.log.Append(ctx, entries...)
	if err != nil {
		s.unlogged = unlogged
	}
	return err
}

// helpersSpend returns what the agents that this one used as tools have spent, at any depth.
func (s *Session) helpersSpend(ctx context.Context) (sum memory.Spend, err error) {
	logs, err := s.seat.Store.Logs(ctx, s.ID())
	if err != nil {
		return sum, err
	}
	for _, name := range logs {
		if logid.IsBookkeeping(name) || !strings.HasPrefix(name, s.seat.Log.Agent+"/") {
			continue
		}
		spend, known := s.settled[name]
		if !known {
			outcome, err := memory.OutcomeOf(ctx, s.seat.Store, memory.LogID{Run: s.ID(), Agent: name})
			if err != nil {
				return sum, err
			}
			spend = outcome.Totals.Spend
		}
		if logid.FirstStep(name) < s.log.Totals.Steps { // its call has been answered
			s.settled[name] = spend
		}
		sum = sum.Add(spend)
	}
	return sum, nil
}
