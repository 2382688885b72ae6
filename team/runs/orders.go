package runs

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// orderInterval is how soon a run hears of an order that another process has given.
const orderInterval = time.Second

// An order tells whichever process has a run, or takes it up next, what a person wants.
type order struct {
	At int `json:"at"` // the length of the run's log when it was given

	Cancel bool `json:"cancel,omitempty"`

	// The decision is already saved where its agent reads it.
	approvalID
	Agent    string          `json:"agent,omitempty"`
	Decision *agent.Decision `json:"decision,omitempty"`
}

func orderIn(e *memory.Entry) (o order, err error) {
	err = json.Unmarshal(e.Data, &o)
	return o, err
}

// orders are those of one run, oldest first.
type orders []order

func (all orders) decisionOn(about approvalID) *agent.Decision {
	for _, o := range all {
		if o.approvalID == about && o.Decision != nil {
			return o.Decision
		}
	}
	return nil
}

// An approvalID names a call's approval, or one of its questions.
type approvalID struct {
	Key    string `json:"key,omitempty"`
	Number int    `json:"number,omitempty"` // of the question
}

func idOf(a memory.Approval) approvalID { return approvalID{KeyOf(a), a.Number} }

func (id approvalID) among(approvals []memory.Approval) *memory.Approval {
	for i := range approvals {
		if idOf(approvals[i]) == id {
			return &approvals[i]
		}
	}
	return nil
}

func ordersOf(runID string) memory.LogID {
	return logid.Bookkeeping(memory.LogID{Run: runID}, "orders")
}

// issue saves an order, and carries it out if this process can.
func (m *Manager) issue(ctx context.Context, runID string, o order) error {
	ctx = context.WithoutCancel(ctx) // a saved decision must not be left without its order
	s, err := readEnding(ctx, m.store, runID)
	if err != nil {
		return err
	}
	o.At = s.length
	if err := journal.Append(ctx, m.store, ordersOf(runID), o); err != nil {
		return err
	}
	m.feeds.touch(runID, everyLog)
	if m.config.Team == nil {
		return nil
	}
	if err := m.relay(ctx, runID, o); err != nil {
		return err
	}
	return m.takeUp(ctx, runID)
}

// pollOrders passes the held runs the orders that other processes give, until the manager is closed.
func (m *Manager) pollOrders() {
	for m.life.Err() == nil {
		sleep(m.life, orderInterval)
		m.mu.Lock()
		held := maps.Clone(m.held)
		m.mu.Unlock()
		for runID, h := range held {
			if h.started.Load() {
				m.warn(runID, m.relayNew(runID, h))
			}
		}
	}
}

func (m *Manager) relayNew(runID string, h *hold) error {
	for e, err := range memory.Entries(m.life, m.store, ordersOf(runID), h.heard) {
		if err != nil {
			return err
		}
		if m.holdOf(runID) != h { // the order must not reach a later turn
			return nil
		}
		o, err := orderIn(&e)
		if err != nil {
			return err
		}
		if err := m.relay(m.life, runID, o); err != nil {
			return err
		}
		h.heard++
	}
	return nil
}

// relay tells the driver of an order, which a run in progress then takes up at once.
func (m *Manager) relay(ctx context.Context, runID string, o order) error {
	if o.Cancel {
		return m.driver.Cancel(ctx, runID)
	}
	result, err := team.Load(ctx, m.store, runID)
	if err != nil {
		return err
	}
	approval := o.among(result.Approvals)
	if approval == nil || o.Decision == nil {
		return nil
	}
	err = m.driver.Decide(ctx, *approval, *o.Decision)
	if errors.Is(err, agent.ErrNotWaiting) {
		return nil
	}
	return err
}
