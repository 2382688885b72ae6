package recording

import (
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/agentteam/agentteam/llm"
)

// A prompt is a whole request.
type prompt struct {
	settings, output Text
	tools            []Tool
	messages         []*Message
}

// A conversation follows one agent's events, and so knows what each [Request] stands for.
type conversation struct {
	last     prompt
	labelled map[string]*Message
	added    func(label string, m *Message) // nil unless a writer follows it
}

func (c *conversation) label(m *Message, format string, args ...any) {
	if c.labelled == nil {
		c.labelled = map[string]*Message{}
	}
	label := fmt.Sprintf(format, args...)
	c.labelled[label] = m
	if c.added != nil {
		c.added(label, m)
	}
}

// expand returns the whole of a request that comes next.
func (c *conversation) expand(req *Request) (prompt, error) {
	p := c.last
	if req.Kept < 0 || req.Kept > len(p.messages) {
		return p, fmt.Errorf("it keeps %d of %d messages", req.Kept, len(p.messages))
	}
	p.messages = slices.Clip(p.messages[:req.Kept])
	for _, part := range req.Then {
		m := part.Message
		if m == nil {
			m = c.labelled[part.Label]
		}
		if m == nil {
			return p, fmt.Errorf("it refers to %q, which does not come before it", part.Label)
		}
		p.messages = append(p.messages, m)
	}
	if req.Settings != nil {
		p.settings = *req.Settings
	}
	if req.Output != nil {
		p.output = *req.Output
	}
	if req.Tools != nil {
		p.tools = *req.Tools
	}
	return p, nil
}

// follow takes in the agent's next event. Summaries are asides, on which no later request builds.
func (c *conversation) follow(e *Event) (err error) {
	if e.Result != nil {
		c.label(e.Result, "result %s", e.Call)
	}
	if e.Step == 0 || e.Request == nil {
		return nil
	}
	c.last, err = c.expand(e.Request)
	if err != nil {
		return err
	}
	for i, part := range e.Request.Then {
		if part.Message != nil {
			c.label(part.Message, "message %d.%d", e.Step, i+1)
		}
	}
	if e.Reply != nil {
		c.label(&e.Reply.Message, "reply %d", e.Step)
	}
	return nil
}

// sent is the request of an agent's last step. Messages and tools do not change,
// so one that is at the same address need not be read again.
type sent struct {
	messages []*llm.Message
	tools    []*llm.ToolSpec
}

func sentOf(req *llm.Request) sent {
	return sent{slices.Clone(req.Messages), slices.Clone(req.Tools)}
}

func (s sent) has(i int, m *llm.Message) bool { return i < len(s.messages) && s.messages[i] == m }

// A shortener writes one agent's requests, each message once.
type shortener struct {
	conversation
	sent   sent
	labels map[uint64]string // by the hash of a message
}

var labelSeed = maphash.MakeSeed()

func newShortener() *shortener {
	s := &shortener{labels: map[uint64]string{}}
	s.added = func(label string, m *Message) { s.labels[maphash.String(labelSeed, m.String())] = label }
	return s
}

func (s *shortener) shorten(req *llm.Request) *Request {
	short := &Request{Settings: ifChanged(s.last.settings, settingsOf(req)), Output: ifChanged(s.last.output, canonical(req.Output))}
	if !slices.Equal(s.sent.tools, req.Tools) {
		if tools := toolsOf(req.Tools); !slices.Equal(tools, s.last.tools) {
			short.Tools = &tools
		}
	}
	for i, m := range req.Messages {
		leading := short.Kept == i && i < len(s.last.messages)
		if leading && s.sent.has(i, m) {
			short.Kept++
			continue
		}
		written := messageOf(m, false)
		text := written.String()
		label := s.labels[maphash.String(labelSeed, text)]
		switch earlier := s.labelled[label]; {
		case leading && s.last.messages[i].String() == text:
			short.Kept++
		case earlier != nil && earlier.String() == text:
			short.Then = append(short.Then, Part{Label: label})
		default:
			short.Then = append(short.Then, Part{Message: written})
		}
	}
	return short
}

func ifChanged(old, now Text) *Text {
	if old == now {
		return nil
	}
	return &now
}
