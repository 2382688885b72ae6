package gate

import (
	"slices"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
)

// A tally is the size of the messages that were last sent, to which a step only adds.
type tally struct {
	messages []*llm.Message // a copy, since a hook may write to a request's
	tokens   int
}

// of returns the size of req. Comparing its messages is much quicker than visiting each for its count.
func (t *tally) of(req *llm.Request, counter *tokens.Counter) int {
	known := len(t.messages)
	if known > len(req.Messages) || !slices.Equal(t.messages, req.Messages[:known]) {
		*t, known = tally{}, 0
	}
	for _, m := range req.Messages[known:] {
		t.tokens += counter.Message(m)
	}
	t.messages = append(t.messages, req.Messages[known:]...)
	return t.tokens + counter.Tools(req.Tools) + tokens.ReplyFraming
}
