package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// terms are what the work on a user's message is done under. They are logged in the
// Data of that message's entry, so that whoever resumes finds them.
type terms struct {
	Labels map[string]string `json:"labels,omitempty"`
	Limits policy.Limits     `json:"limits,omitzero"`
}

// after returns the terms once a delivery is taken. A posted message joins the work that
// is under way, so it lifts no limit.
func (t terms) after(d delivery) terms {
	if !isMessage(d) {
		return t
	}
	if len(d.Message.Labels) > 0 {
		t.Labels = maps.Clone(d.Message.Labels)
	}
	if d.number == 0 || d.Message.Limits != (policy.Limits{}) {
		t.Limits = d.Message.Limits
	}
	return t
}

// stamp writes the terms into the entry of their message.
func (t terms) stamp(entries []memory.Entry) (err error) {
	at := slices.IndexFunc(entries, func(e memory.Entry) bool { return e.Kind == memory.KindTask || e.Kind == memory.KindMessage })
	if at >= 0 && (t.Labels != nil || t.Limits != policy.Limits{}) {
		entries[at].Data, err = json.Marshal(t)
	}
	return err
}

// An amendment has the limits on the work on a message, once an answer to a question has changed them.
type amendment struct {
	Request int           `json:"request"` // the message's position
	Limits  policy.Limits `json:"limits"`
}

func amendmentsOf(log memory.LogID) memory.LogID { return logid.Bookkeeping(log, "limits") }

// amendLimits overrides some limits for the rest of the work on the newest message.
func (b *inbox) amendLimits(ctx context.Context, limits policy.Limits) error {
	if limits == (policy.Limits{}) {
		return nil
	}
	b.terms.Limits = limits.Over(b.terms.Limits)
	return journal.Append(ctx, b.env.Store, amendmentsOf(b.env.Log), amendment{b.log.Request, b.terms.Limits})
}

// loadTerms reads those of the newest message in the log, as they now stand.
func (b *inbox) loadTerms(ctx context.Context) error {
	if err := b.loadStamp(ctx); err != nil {
		return err
	}
	for newest, err := range journal.Backward[amendment](ctx, b.env.Store, amendmentsOf(b.env.Log)) {
		if err == nil && newest.Request == b.log.Request {
			b.terms.Limits = newest.Limits
		}
		return err
	}
	return nil
}

// loadStamp reads the terms that the newest message was logged with.
func (b *inbox) loadStamp(ctx context.Context) (err error) {
	b.terms = terms{}
	var entry *memory.Entry
	if b.log.Request > 0 {
		entry, err = memory.At(ctx, b.env.Store, b.env.Log, b.log.Request)
	} else if b.log.Task != nil {
		entry, err = memory.Last(ctx, b.env.Store, b.env.Log, memory.KindTask)
	}
	if entry == nil || entry.Data == nil {
		return err
	}
	if err := json.Unmarshal(entry.Data, &b.terms); err != nil {
		return fmt.Errorf("%w: entry %d: %w", memory.ErrFormat, entry.Pos, err)
	}
	return nil
}

// comingTerms returns the terms once all that waits has been taken.
func (b *inbox) comingTerms() terms {
	coming := b.terms
	for _, d := range b.items {
		coming = coming.after(d)
	}
	return coming
}

// labelled returns ctx with the labels of the message that is being worked on. An agent
// that works for another has them in ctx already.
func (b *inbox) labelled(ctx context.Context) context.Context {
	if !b.open {
		return ctx
	}
	return tools.WithLabels(ctx, b.terms.Labels)
}
