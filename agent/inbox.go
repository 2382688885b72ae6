package agent

import (
	"context"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// An inbox holds what other goroutines have for the agent until the loop, the
// log's one writer, takes it.
type inbox struct {
	mu    sync.Mutex
	items []delivery
}

// A delivery is a message or else a fact.
type delivery struct {
	message *Message
	fact    memory.Fact
}

func isMessage(d delivery) bool { return d.message != nil }

func (b *inbox) add(d delivery) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.items = append(b.items, d)
}

func (b *inbox) peek() []delivery {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.items
}

func (b *inbox) empty() bool      { return len(b.peek()) == 0 }
func (b *inbox) hasMessage() bool { return slices.ContainsFunc(b.peek(), isMessage) }

func (b *inbox) remove(at int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.items = slices.Concat(b.items[:at], b.items[at+1:])
}

func (b *inbox) takeFirstMessage() *Message {
	items := b.peek()
	at := slices.IndexFunc(items, isMessage)
	if at < 0 {
		return nil
	}
	b.remove(at)
	return items[at].message
}

// readInbox logs what has arrived. An item leaves the inbox once it is saved, or
// when it is refused because it can never fit.
func (s *Session) readInbox(ctx context.Context) error {
	for _, d := range s.inbox.peek() {
		entries, err := s.entriesFor(d)
		if err != nil {
			s.inbox.remove(0)
			return err
		}
		if err := s.log.Append(ctx, entries...); err != nil {
			return err
		}
		s.inbox.remove(0)
	}
	return nil
}

func (s *Session) entriesFor(d delivery) ([]memory.Entry, error) {
	if d.message == nil {
		return s.factEntries([]memory.Fact{d.fact})
	}
	s.repairs, s.repeats = 0, repeats{}
	m := &llm.Message{Role: llm.User, Text: validText(d.message.Text), Images: d.message.Images}
	return []memory.Entry{{Kind: memory.KindMessage, Message: m, Critical: d.message.Critical}}, s.gate.Admit(&s.log.View, m)
}
