package team

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/schedule"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/memory"
)

// A fanOut runs one node for each of a list of items. Its children are "1", "2" and so on.
type fanOut struct {
	each  node
	items []string
	from  string // the member whose result lists the items instead
	typed bool   // the results are JSON, and so is their list
}

func (f *fanOut) child(name string) node {
	if n, err := strconv.Atoi(name); err != nil || n < 1 {
		return nil
	}
	return f.each
}

func (f *fanOut) itemsAt(ctx context.Context, p *place) ([]string, error) {
	if f.from == "" {
		return f.items, nil
	}
	return p.run.items.get(p.path, func() ([]string, error) {
		source, err := p.team().outcomeOf(ctx, f.from)
		if err != nil {
			return nil, err
		}
		return parseItems(source.Output)
	})
}

func (f *fanOut) visit(ctx context.Context, p *place, ended map[string]memory.Status) (*report, error) {
	items, err := f.itemsAt(ctx, p)
	if errors.Is(err, errNoList) {
		return p.conclude(ctx, memory.Failed, "", fmt.Errorf("the result of %s %w", f.from, err))
	}
	if err != nil {
		return nil, err
	}
	if len(items) > MaxMembers {
		return p.conclude(ctx, memory.Failed, "", fmt.Errorf("%s listed %d items, and a member may have %d", f.from, len(items), MaxMembers))
	}
	names, children := make([]string, len(items)), make([]schedule.Child, len(items))
	for i := range items {
		names[i] = strconv.Itoa(i + 1)
		children[i].Name = names[i]
	}
	if len(ended) < len(items) {
		return waitFor(children...), nil
	}

	inputs, values := make([]seat.Input, len(items)), make([]string, len(items))
	for i, name := range names {
		outcome, err := p.outcomeOf(ctx, name)
		if err != nil {
			return nil, err
		}
		if inputs[i], values[i] = input(plain.Opening(items[i], 100), outcome), "null"; outcome.Status.Answered() && json.Valid([]byte(outcome.Output)) {
			values[i] = outcome.Output
		}
	}
	output := sections(inputs)
	if f.typed {
		output = "[" + strings.Join(values, ",\n") + "]"
	}
	switch missing := shortfall(names, ended); {
	case missing == nil:
		return p.conclude(ctx, memory.Done, output, nil)
	case slices.ContainsFunc(slices.Collect(maps.Values(ended)), memory.Status.Answered):
		return p.conclude(ctx, memory.Partial, output, fmt.Errorf("of its items, %w", missing))
	default:
		return p.conclude(ctx, memory.Failed, "", fmt.Errorf("of its items, %w", missing))
	}
}

func (f *fanOut) briefFor(ctx context.Context, p *place, name string) (seat.Brief, error) {
	items, err := f.itemsAt(ctx, p)
	if err != nil {
		return seat.Brief{}, err
	}
	n, _ := strconv.Atoi(name) // child has checked it
	if n > len(items) {
		return seat.Brief{}, fmt.Errorf("%w: %s has no item %d", ErrChanged, p.path, n)
	}
	brief, err := p.brief(ctx)
	brief.Task = paragraphs(brief.Task, "Your item: "+items[n-1])
	return brief, err
}
