package llm

import (
	"context"
	"fmt"
	"reflect"
)

type modelID struct{ endpoint, name string }

// limits are what overflows have revealed; zero where they have not.
type limits struct{ window, maxInput int }

// Info returns the model's [Info], lowered by what [Client.Learn] was told. The
// first call for a [Discoverer] asks its server; the others are cheap.
func (c *Client) Info(ctx context.Context, model Model) (Info, error) {
	if d, ok := model.(Discoverer); ok {
		if err := c.discover(ctx, model, d); err != nil {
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

// Learn records the limits that an overflow states, for every model of that name
// at that endpoint. Limits only ever go down.
func (c *Client) Learn(model Model, overflow *Error) {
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

// A discovery is one question to a server, shared by all who ask meanwhile.
type discovery struct {
	done      chan struct{}
	err       error
	abandoned bool // its caller left, which says nothing about the server
}

func (c *Client) discover(ctx context.Context, model Model, d Discoverer) error {
	// Discover updates one value, so two models of one name are each asked.
	var key any = d
	if !reflect.ValueOf(d).Comparable() {
		info := model.Info()
		key = modelID{info.Endpoint, info.Name}
	}
	for {
		c.mu.Lock()
		shared, asked := c.discoveries[key]
		if !asked {
			shared = &discovery{done: make(chan struct{}), abandoned: true}
			c.discoveries[key] = shared
		}
		c.mu.Unlock()
		if !asked {
			defer c.finish(key, shared)
			shared.err = c.retry(ctx, c.endpoint(model), nil, func() error { return d.Discover(ctx) })
			shared.abandoned = shared.err != nil && ctx.Err() != nil
			return shared.err
		}
		select {
		case <-shared.done:
			if !shared.abandoned {
				return shared.err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// finish publishes a discovery. Only a success is kept.
func (c *Client) finish(key any, shared *discovery) {
	if shared.err != nil || shared.abandoned {
		c.mu.Lock()
		delete(c.discoveries, key)
		c.mu.Unlock()
	}
	close(shared.done)
}
