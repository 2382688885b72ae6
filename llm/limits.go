package llm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/internal/plain"
)

type modelID struct{ endpoint, name string }

// limits are what a model's replies and refusals have revealed; zero where they have not.
type limits struct {
	window, maxInput, maxOutput int
	reasons, noTools            bool
}

// Info returns the model's [Info], as its server tells it if it is a [Discoverer],
// and corrected by what its replies and refusals have revealed.
func (c *Client) Info(ctx context.Context, model Model) (Info, error) {
	if d, ok := model.(Discoverer); ok {
		if err := d.Discover(ctx); err != nil {
			return Info{}, fmt.Errorf("asking for the limits of %s: %w", model.Info().Name, err)
		}
	}
	info := model.Info()
	c.mu.Lock()
	known := c.learned[modelID{info.Endpoint, info.Name}]
	c.mu.Unlock()
	info.Window = tighter(info.Window, known.window)
	info.MaxInput = tighter(info.MaxInput, known.maxInput)
	info.MaxOutput = tighter(info.MaxOutput, known.maxOutput)
	info.Assumed = info.Assumed && info.Window != known.window
	info.Reasons = info.Reasons || known.reasons
	info.NoTools = info.NoTools || known.noTools
	return info, nil
}

// learn records what the outcome of a call reveals, for every model of that name
// at that endpoint. Limits only ever go down.
func (c *Client) learn(model Model, resp *Response, err error) {
	var seen limits
	switch {
	case err == nil:
		seen.reasons = showsThinking(resp)
	case errors.Is(err, ErrOverflow):
		stated := details(err)
		seen.window, seen.maxInput, seen.maxOutput = stated.Window, max(stated.MaxInput-stated.MaxOutput, 0), stated.MaxOutput
	case errors.Is(err, ErrRejected):
		message := strings.ToLower(details(err).Message)
		seen.noTools = refusalOfTools().MatchString(message) && !strings.Contains(message, "parallel")
	}
	if seen == (limits{}) {
		return
	}
	info := model.Info()
	id := modelID{info.Endpoint, info.Name}
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.learned[id]
	c.learned[id] = limits{
		window: tighter(known.window, seen.window), maxInput: tighter(known.maxInput, seen.maxInput), maxOutput: tighter(known.maxOutput, seen.maxOutput),
		reasons: known.reasons || seen.reasons, noTools: known.noTools || seen.noTools,
	}
}

// showsThinking reports whether some of a reply's output went on thinking.
func showsThinking(resp *Response) bool {
	m := resp.Message
	if m.State != nil && m.State.Tokens > 0 || strings.HasPrefix(plain.TrimStart(m.Text), "<think>") {
		return true
	}
	// A server that hides the thinking gives it away when the cap is reached: no token is shorter than a byte.
	return resp.Stop == StopLength && len(m.Calls) == 0 && resp.Usage.Output > len(m.Text)
}

// refusalOfTools matches the words of Ollama, OpenRouter, Groq, OpenAI, Gemini, Bedrock,
// vLLM and llama.cpp for a model that takes no tools at all.
var refusalOfTools = lazy.Regexp(`(not|n't|that) supports? (tools|tool[ _-](use|call)|function[ _-]call)|` +
	`(tools|tool[ _-](use|calling|calls)|function[ _-]calling)\W* (is |are )?not (supported|enabled)|` +
	`enable-auto-tool-choice|tools param requires`)

// tighter returns the lower of two limits, where zero is none.
func tighter(a, b int) int {
	if b > 0 && (a <= 0 || b < a) {
		return b
	}
	return a
}
