package llmtest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"net/http"

	"github.com/agentteam/agentteam/llm"
)

// An exchange is what the three APIs have in common of one call.
type exchange struct {
	wire
	header   http.Header
	reasons  bool
	noOutput bool
	id       string // unique to the call, for the ids in its reply

	model  string
	stream bool
	req    llm.Request
	prompt int

	kept, dropped int // reasoning that came back
	streamed      int // bytes of the reply's text

	history hash.Hash // of the tools and req.Messages[:hashed]
	hashed  int
}

func (x *exchange) parse(body []byte, into any) error {
	if err := json.Unmarshal(body, into); err != nil {
		return rejected("The body is not a valid request: %v", err)
	}
	return nil
}

func (x *exchange) addTool(name, description string, schema json.RawMessage) {
	if len(schema) == 0 {
		schema = json.RawMessage(`{}`)
	}
	x.req.Tools = append(x.req.Tools, &llm.ToolSpec{Name: name, Description: description, Schema: schema})
}

// add appends m. Instructions that come late, which the APIs allow, become a user's message.
func (x *exchange) add(m *llm.Message) {
	if m.Role == llm.System && len(x.req.Messages) > 0 {
		if last := x.last(); last.Role == llm.System {
			last.Text += "\n\n" + m.Text
			return
		}
		m.Role = llm.User
	}
	x.req.Messages = append(x.req.Messages, m)
}

func (x *exchange) last() *llm.Message {
	if len(x.req.Messages) == 0 {
		return &llm.Message{}
	}
	return x.req.Messages[len(x.req.Messages)-1]
}

// turn returns the assistant's message that the items now being read belong to.
func (x *exchange) turn() *llm.Message {
	if x.last().Role != llm.Assistant {
		x.add(&llm.Message{Role: llm.Assistant})
	}
	return x.last()
}

// prefix returns a digest of the tools and of the messages before the assistant's
// current turn. Reasoning is bound to it.
func (x *exchange) prefix() string {
	if x.history == nil {
		x.history = sha256.New()
		_ = json.NewEncoder(x.history).Encode(x.req.Tools)
	}
	end := len(x.req.Messages)
	if x.last().Role == llm.Assistant {
		end--
	}
	for ; x.hashed < end; x.hashed++ {
		_ = json.NewEncoder(x.history).Encode(x.req.Messages[x.hashed])
	}
	return hex.EncodeToString(x.history.Sum(nil)[:8])
}
