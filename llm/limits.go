package llm

import (
	"context"
	"fmt"
)

type modelID struct{ endpoint, name string }

// limits are what overflows have revealed; zero where they have not.
type limits struct{ window, maxInput int }

// Info returns the model's [Info], as its server tells it if it is a [Discoverer],
// and lowered by what overflows have revealed.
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
	info.Assumed = info.Assumed && info.Window != known.window
	return info, nil
}

// learn records the limits that an overflow states, for every model of that name
// at that endpoint. Limits only ever go down.
func (c *Client) learn(model Model, overflow *Error) {
	info := model.Info()
	id := modelID{info.Endpoint, info.Name}
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.learned[id]
	c.learned[id] = limits{tighter(known.window, overflow.Window), tighter(known.maxInput, overflow.MaxInput)}
}

// tighter returns the lower of two limits, where zero is none.
func tighter(a, b int) int {
	if b > 0 && (a <= 0 || b < a) {
		return b
	}
	return a
}
