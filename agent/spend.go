package agent

import (
	"context"
	"errors"

	"github.com/agentteam/agentteam/internal/host/account"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy/gate"
)

// The keys of the records by which an agent's log accounts for calls that gave no reply.
const (
	resumedKey = "resumed" // work has begun again, so a call may be in flight
	lostKey    = "lost"    // Spend is that of attempts that failed, or that a crash interrupted
)

// A meter counts what the agent spends, and holds it to the limits of its run.
type meter struct {
	*state

	unlogged memory.Spend
	deadline deadline
	claim    scopeClaim
}

// reserve holds room for req in the shared budget, the run's account and the scope's
// budget. It returns req with the output cap that the limits leave.
func (m *meter) reserve(ctx context.Context, g *gate.Gate, req *llm.Request, size gate.Measure) (*llm.Request, error) {
	defer m.deadline.resume(m.deadline.pause()) // waiting for others is not the agent's own time
	granted, err := m.hold(ctx, g, req, size)
	if size.Counted() || err == nil && granted == req {
		return granted, err
	}
	return m.hold(ctx, g, req, g.Count(req)) // a limit is near, and a mere bound must not decide
}

func (m *meter) hold(ctx context.Context, g *gate.Gate, req *llm.Request, size gate.Measure) (*llm.Request, error) {
	// The attempt before gives up its room in the scope first, since others may be waiting for that.
	if err := errors.Join(m.logLosses(ctx), m.settleInScope(ctx)); err != nil {
		return nil, err
	}
	name := m.env.Log.Agent
	if m.budget != nil && !m.agent.tape().Plays() {
		if err := m.budget.Hold(ctx, name, size.Tokens); err != nil {
			return nil, err
		}
	}
	price := g.Model.Price
	if llm.IsDearTier(req.Settings.ServiceTier) { // A cheaper one is only asked for, and may not be had.
		price = price.AtTier(req.Settings.ServiceTier)
	}
	claim := account.Claim{Agent: name, Spent: m.spent(), Price: price, Input: size.AtMost, Output: req.MaxOutput}
	output, err := m.env.Account.Reserve(ctx, claim)
	if err == nil {
		claim.Output = output
		output, err = m.reserveInScope(ctx, claim)
	}
	if err != nil || output == req.MaxOutput {
		return req, err
	}
	capped := *req
	capped.MaxOutput = output
	return &capped, nil
}

// charge counts a call's reply, if it had one, and tells the run's account all that has been spent.
func (m *meter) charge(ctx context.Context, g *gate.Gate, req *llm.Request, resp *llm.Response) {
	if resp != nil {
		m.unlogged = m.unlogged.Add(spendOf(resp, g, req))
	}
	// A store that fails here fails again at the next reservation; the reply is saved first.
	_ = m.env.Account.Charge(ctx, m.env.Log.Agent, m.spent())
}

// spendOf prices a reply, by our own counts if the provider reported none.
func spendOf(resp *llm.Response, g *gate.Gate, req *llm.Request) memory.Spend {
	usage := resp.Usage
	if usage == (llm.Usage{}) {
		usage.Output = g.Counter.Message(resp.Message)
	}
	if usage.Input == 0 {
		usage.Input = g.Count(req).Tokens
	}
	return priced(usage, resp.Bill, g.Model.Price)
}

func priced(usage llm.Usage, bill llm.Bill, price *llm.Price) memory.Spend {
	cost, known := bill.Cost(price, usage)
	return memory.Spend{Usage: usage, Cost: cost, Unpriced: !known}
}

// countLoss counts an attempt that gave no reply. What the provider reported of it
// may be nothing, or only its start, so our own estimate is the least.
func (m *meter) countLoss(g *gate.Gate, reported, estimate llm.Usage) {
	if reported.Input == 0 {
		reported.Input = estimate.Input
	}
	reported.Output = max(reported.Output, estimate.Output)
	var bill llm.Bill
	if tier := m.agent.config.Settings.ServiceTier; llm.IsDearTier(tier) {
		bill.Tier = tier
	}
	m.unlogged = m.unlogged.Add(priced(reported, bill, g.Model.Price))
}

// logLosses saves what calls without a reply have used, so that a crash during the next cannot erase it.
func (m *meter) logLosses(ctx context.Context) error {
	if m.unlogged == (memory.Spend{}) {
		return nil
	}
	return m.appendSpending(ctx, memory.Entry{Kind: memory.KindRecord, Key: lostKey})
}

// countCrash counts the call that was in flight when an earlier process died. To
// record every call before it is made would double a step's writes. Instead, work
// that ends leaves an outcome, so a log without one that stands at the model's
// turn has lost a call.
func (m *meter) countCrash(ctx context.Context, crashed bool) error {
	if m.log.Outcome != nil && m.awaitsModel() {
		return m.log.Append(ctx, memory.Entry{Kind: memory.KindRecord, Key: resumedKey})
	}
	if !crashed {
		return nil
	}
	size := m.gate.Count(m.log.Prompt())
	totals := m.log.Totals
	m.countLoss(m.gate, llm.Usage{}, llm.Usage{Input: min(size.Tokens, m.gate.Model.Window), Output: totals.Spend.Output / max(totals.Steps, 1)})
	if err := m.logLosses(ctx); err != nil {
		return err
	}
	return m.env.Account.Settle(ctx, m.env.Log.Agent, m.spent())
}

// spent returns what the agent has used since the newest request.
func (m *meter) spent() memory.Spend {
	all, earlier := m.log.Totals.Spend.Add(m.unlogged), m.earlier().Spend
	return memory.Spend{Usage: llm.Usage{Input: all.Input - earlier.Input, Output: all.Output - earlier.Output}, Cost: all.Cost - earlier.Cost}
}

// takeSpend returns what no entry has recorded yet, for the next one.
func (m *meter) takeSpend() *memory.Spend {
	spend := m.unlogged
	m.unlogged = memory.Spend{}
	if spend == m.unlogged {
		return nil
	}
	return &spend
}

// appendSpending logs entries, the first with what no entry has recorded yet.
func (m *meter) appendSpending(ctx context.Context, entries ...memory.Entry) error {
	unlogged := m.unlogged
	entries[0].Spend = m.takeSpend()
	err := m.log.Append(ctx, entries...)
	if err != nil {
		m.unlogged = unlogged
	}
	return err
}
