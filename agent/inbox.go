package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// An inbox holds what a session has been given and its log does not have yet. The
// log has one writer, so posts and facts are saved in a log of their own, to which
// anyone may append. The agent logs a receipt together with each that it takes.
type inbox struct {
	*state
	preamble *preamble
	progress *progress

	open    bool // false if the agent works for another, so that nobody can post to it
	items   []delivery
	terms   terms   // of the newest message that has been taken
	fetched int     // the length of the inbox's log when it was last read
	taken   receipt // the newest
	checked int     // how much of the agent's log has been searched for receipts
}

// A delivery is a message or else a fact.
type delivery struct {
	Message *Message    `json:"message,omitempty"`
	Fact    memory.Fact `json:"fact,omitzero"`

	number int // in the inbox's log, from 1; zero for the message of a Run, which is not there
}

// A receipt gives the numbers up to which deliveries have been taken. They differ
// only while facts wait that came before the session's first message.
type receipt struct {
	Messages int `json:"messages"`
	Facts    int `json:"facts"`
}

// receiptKey marks the records of an agent's log that hold a receipt.
const receiptKey = "receipt"

func (r receipt) covers(d delivery) bool {
	return d.number > 0 && (d.number <= r.Facts || isMessage(d) && d.number <= r.Messages)
}

func isMessage(d delivery) bool { return d.Message != nil }

func (b *inbox) empty() bool      { return len(b.items) == 0 }
func (b *inbox) hasMessage() bool { return slices.ContainsFunc(b.items, isMessage) }

// add takes the message of a Run. If that is a retry of one that could not be logged, it takes that one's place.
func (b *inbox) add(m *Message) {
	b.items = slices.DeleteFunc(b.items, func(d delivery) bool { return d.number == 0 && d.Message.Text == m.Text })
	b.items = append(b.items, delivery{Message: m})
}

func inboxOf(log memory.LogID) memory.LogID { return logid.Bookkeeping(log, "inbox") }

// deliver saves d for the agent. Any goroutine may call it.
func (s *Session) deliver(d delivery) error {
	ctx := context.Background()
	if err := s.checkOwner(ctx); err != nil {
		return err
	}
	return journal.Append(ctx, s.store, inboxOf(s.log), d)
}

// keepMessages saves the messages of Runs that the agent, being paused, has not taken.
func (s *Session) keepMessages() error {
	box := s.loop.inbox
	for {
		at := slices.IndexFunc(box.items, func(d delivery) bool { return d.number == 0 })
		if at < 0 {
			return nil
		}
		if err := s.deliver(box.items[at]); err != nil {
			return err
		}
		box.items = slices.Delete(box.items, at, at+1)
	}
}

// fetchMail adds to the inbox what has been saved for the session, by any process.
func (b *inbox) fetchMail(ctx context.Context) error {
	if !b.open {
		return nil // it works for another, and nobody can post to it
	}
	last, err := memory.Last(ctx, b.env.Store, inboxOf(b.env.Log), "")
	if err != nil || last == nil || last.Pos < b.fetched && b.empty() {
		return err
	}
	if err := b.loadReceipt(ctx); err != nil {
		return err
	}
	for e, err := range memory.Entries(ctx, b.env.Store, inboxOf(b.env.Log), max(b.fetched, b.taken.Facts)) {
		if err != nil {
			return err
		}
		d := delivery{number: e.Pos + 1}
		if err := json.Unmarshal(e.Data, &d); err != nil {
			return fmt.Errorf("%w: entry %d of the inbox: %w", memory.ErrFormat, e.Pos, err)
		}
		b.items, b.fetched = append(b.items, d), d.number
	}
	b.items = slices.DeleteFunc(b.items, b.taken.covers)
	return nil
}

// loadReceipt finds the newest receipt, which another process may have logged.
func (b *inbox) loadReceipt(ctx context.Context) error {
	records, err := b.env.Store.Read(ctx, b.env.Log, memory.Query{From: b.checked, Kind: memory.KindRecord})
	if err != nil {
		return err
	}
	for _, record := range slices.Backward(records) {
		if record.Key != receiptKey {
			continue
		}
		if err := json.Unmarshal(record.Data, &b.taken); err != nil {
			return fmt.Errorf("%w: entry %d: %w", memory.ErrFormat, record.Pos, err)
		}
		break
	}
	b.checked = b.log.Len
	return nil
}

// take logs the entries that stand for an item of the inbox, and only then removes it.
func (b *inbox) take(ctx context.Context, at int, entries ...memory.Entry) error {
	taken, terms := b.taken, b.terms
	if len(entries) > 0 {
		terms = terms.after(b.items[at])
	}
	if err := terms.stamp(entries); err != nil {
		return err
	}
	if number := b.items[at].number; number > 0 {
		taken.Messages = max(taken.Messages, number)
		if at == 0 {
			taken.Facts = number
		}
		data, _ := json.Marshal(taken) // numbers always encode
		entries = append(entries, memory.Entry{Kind: memory.KindRecord, Key: receiptKey, Data: data})
	}
	if len(entries) > 0 {
		if err := b.log.Append(ctx, entries...); err != nil {
			return err
		}
	}
	b.items, b.taken, b.terms = slices.Delete(b.items, at, at+1), taken, terms
	return nil
}

// turnAway drops an item that can never fit, so that it bars no later one, and returns why.
func (b *inbox) turnAway(ctx context.Context, at int, why error) error {
	return cmp.Or(b.take(ctx, at), why)
}

// readInbox logs what has arrived.
func (b *inbox) readInbox(ctx context.Context) error {
	for !b.empty() {
		entries, err := b.entriesFor(b.items[0])
		if err != nil {
			return b.turnAway(ctx, 0, err)
		}
		if err := b.take(ctx, 0, entries...); err != nil {
			return err
		}
	}
	return nil
}

func (b *inbox) entriesFor(d delivery) ([]memory.Entry, error) {
	if d.Message == nil {
		return b.preamble.factEntries([]memory.Fact{d.Fact})
	}
	b.progress.repairs, b.progress.repeats = 0, repeats{}
	m := &llm.Message{Role: llm.User, Text: plain.Valid(d.Message.Text), Images: d.Message.Images, Files: d.Message.Files}
	facts, err := b.preamble.factEntries(b.preamble.unknown(d.Message.Facts))
	if err != nil {
		return nil, err
	}
	return append(facts, memory.Entry{Kind: memory.KindMessage, Message: m, Critical: d.Message.Critical}), b.gate.Admit(&b.log.View, m)
}

// hasMail reports whether the inbox has something that can be read now. Nothing
// comes between the parts of one answer.
func (b *inbox) hasMail() bool { return !b.draft.open && !b.empty() }
