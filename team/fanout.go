package team

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/schedule"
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
		items, err := itemsIn(source.Output)
		if err != nil {
			return nil, fmt.Errorf("the result of %s %w: %w", f.from, errNoList, err)
		}
		return items, nil
	})
}

func itemNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = strconv.Itoa(i + 1)
	}
	return names
}

func (f *fanOut) visit(ctx context.Context, p *place, ended map[string]memory.Status) (*report, error) {
	items, err := f.itemsAt(ctx, p)
	if errors.Is(err, errNoList) {
		return p.conclude(ctx, memory.Failed, "", err)
	}
	if err != nil {
		return nil, err
	}
	if len(items) > MaxMembers {
		return p.conclude(ctx, memory.Failed, "", fmt.Errorf("%s listed %d items, and a member may have %d", f.from, len(items), MaxMembers))
	}
	names := itemNames(len(items))
	var children []schedule.Child
	for i, name := range names {
		if f.from == "" || items[i] != "" {
			children = append(children, schedule.Child{Name: name})
		}
	}
	if len(ended) < len(children) {
		return waitFor(children...), nil
	}
	if ended, err = f.skipEmpty(ctx, p, names, ended); err != nil {
		return nil, err
	}

	inputs, values := make([]sharedctx.Input, len(items)), make([]string, len(items))
	for i, name := range names {
		outcome, err := p.outcomeOf(ctx, name)
		if err != nil {
			return nil, err
		}
		if inputs[i], values[i] = sharedctx.InputOf(plain.Opening(items[i], 100), outcome), "null"; outcome.Status.Answered() && json.Valid([]byte(outcome.Output)) {
			values[i] = outcome.Output
		}
	}
	output := sharedctx.Sections(inputs)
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

// skipEmpty ends the items that did not run because their place in the list is
// empty, as that of a failed item is in the result of another fan-out.
func (f *fanOut) skipEmpty(ctx context.Context, p *place, names []string, ended map[string]memory.Status) (map[string]memory.Status, error) {
	all := make(map[string]memory.Status, len(names))
	for _, name := range names {
		all[name] = cmp.Or(ended[name], memory.Skipped)
		if all[name] != memory.Skipped {
			continue
		}
		outcome := memory.Outcome{Status: memory.Skipped, Error: "the list of " + f.from + " has nothing in this place"}
		if err := p.run.logOutcome(ctx, p.childLog(name), &outcome); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (f *fanOut) briefFor(ctx context.Context, p *place, name string) (sharedctx.Brief, error) {
	items, err := f.itemsAt(ctx, p)
	if err != nil {
		return sharedctx.Brief{}, err
	}
	n, _ := strconv.Atoi(name) // child has checked it
	if n > len(items) {
		return sharedctx.Brief{}, fmt.Errorf("%w: %s has no item %d", ErrChanged, p.path, n)
	}
	brief, err := p.brief(ctx)
	return brief.ForItem(items[n-1]), err
}
