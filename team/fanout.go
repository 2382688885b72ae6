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
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// itemTitleWidth is how much of an item heads its result.
const itemTitleWidth = 100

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

// itemName returns the name of the child for the item at an index.
func itemName(index int) string { return strconv.Itoa(index + 1) }

func itemNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = itemName(i)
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
	if children := f.children(items); len(ended) < len(children) {
		return waitFor(children...), nil
	}
	if ended, err = f.skipEmpty(ctx, p, items, ended); err != nil {
		return nil, err
	}
	missing := shortfall(itemNames(len(items)), ended)
	status := memory.Done
	if missing != nil {
		status, missing = memory.Partial, fmt.Errorf("of its items, %w", missing)
		if !slices.ContainsFunc(slices.Collect(maps.Values(ended)), memory.Status.Answered) {
			return p.conclude(ctx, memory.Failed, "", missing)
		}
	}
	output, err := f.join(ctx, p, items)
	if err != nil {
		return nil, err
	}
	return p.conclude(ctx, status, output, missing)
}

// isEmpty reports whether an item is an empty place in another member's list, as that
// of a failed item is in the result of another fan-out. Nothing runs for it.
func (f *fanOut) isEmpty(item string) bool { return f.from != "" && item == "" }

func (f *fanOut) children(items []string) []schedule.Child {
	children := make([]schedule.Child, 0, len(items))
	for i, item := range items {
		if !f.isEmpty(item) {
			children = append(children, schedule.Child{Name: itemName(i)})
		}
	}
	return children
}

// skipEmpty logs that the empty items are skipped, and returns ended with them.
func (f *fanOut) skipEmpty(ctx context.Context, p *place, items []string, ended map[string]memory.Status) (map[string]memory.Status, error) {
	if !slices.ContainsFunc(items, f.isEmpty) {
		return ended, nil
	}
	all := make(map[string]memory.Status, len(items))
	maps.Copy(all, ended)
	for i, item := range items {
		if !f.isEmpty(item) {
			continue
		}
		all[itemName(i)] = memory.Skipped
		outcome := memory.Outcome{Status: memory.Skipped, Error: "the list of " + f.from + " has nothing in this place"}
		if err := p.run.logOutcome(ctx, p.childLog(itemName(i)), &outcome); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// joinValues returns the typed results of a number of items as a JSON list.
func joinValues(ctx context.Context, p *place, count int) (string, error) {
	values := make([]string, count)
	for i := range values {
		outcome, err := p.outcomeOf(ctx, itemName(i))
		if err != nil {
			return "", err
		}
		values[i] = "null"
		if outcome.Status.Answered() && json.Valid([]byte(outcome.Output)) {
			values[i] = outcome.Output
		}
	}
	return "[" + strings.Join(values, ",\n") + "]", nil
}

// join returns the items' results as one: each under its item, unless they are typed.
func (f *fanOut) join(ctx context.Context, p *place, items []string) (string, error) {
	if f.typed {
		return joinValues(ctx, p, len(items))
	}
	sections := make([]sharedctx.Input, len(items))
	for i, item := range items {
		outcome, err := p.outcomeOf(ctx, itemName(i))
		if err != nil {
			return "", err
		}
		sections[i] = sharedctx.InputOf(plain.Opening(item, itemTitleWidth), outcome)
	}
	return sharedctx.Sections(sections), nil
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
