package policy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"
)

// Unlimited lifts one of the [Limits].
const Unlimited = -1

// Limits bound a run: the whole tree of agents, across resumes. A zero field has
// its default, and [Unlimited] lifts it.
type Limits struct {
	Steps       int           // model calls by one agent on one request: 200
	Tokens      int           // input and output together: 20 million
	Dollars     float64       // none by default; every model needs a known price
	Time        time.Duration // for one run or resume; none by default
	Concurrency int           // agents at work at once: 8
	Depth       int           // delegations within delegations: 3
	Delegations int           // briefs sent to other agents, in all: 100
}

// NoLimits returns limits that are all lifted.
func NoLimits() Limits {
	return Limits{Unlimited, Unlimited, Unlimited, Unlimited, Unlimited, Unlimited, Unlimited}
}

// Over returns base with each limit that l sets in the place of its own.
func (l Limits) Over(base Limits) Limits {
	return Limits{
		cmp.Or(l.Steps, base.Steps), cmp.Or(l.Tokens, base.Tokens), cmp.Or(l.Dollars, base.Dollars), cmp.Or(l.Time, base.Time),
		cmp.Or(l.Concurrency, base.Concurrency), cmp.Or(l.Depth, base.Depth), cmp.Or(l.Delegations, base.Delegations),
	}
}

// Check reports why the limits cannot be those of a request, which is stored as JSON.
func (l Limits) Check() error {
	if math.IsInf(l.Dollars, 0) {
		return errors.New("the limit on dollars is infinite; use -1 for no limit")
	}
	_, err := l.Resolve()
	return err
}

// Resolve checks l and returns it with the defaults filled in, and the largest
// possible value where there is no limit.
func (l Limits) Resolve() (Limits, error) {
	err := errors.Join(
		resolveLimit("steps", &l.Steps, 200, math.MaxInt),
		resolveLimit("tokens", &l.Tokens, 20_000_000, math.MaxInt),
		resolveLimit("dollars", &l.Dollars, Unlimited, math.Inf(1)),
		resolveLimit("time", &l.Time, Unlimited, math.MaxInt64),
		resolveLimit("concurrency", &l.Concurrency, 8, math.MaxInt),
		resolveLimit("depth", &l.Depth, 3, math.MaxInt),
		resolveLimit("delegations", &l.Delegations, 100, math.MaxInt),
	)
	return l, err
}

func resolveLimit[T int | float64 | time.Duration](name string, limit *T, standard, none T) error {
	*limit = cmp.Or(*limit, standard)
	switch {
	case *limit == Unlimited:
		*limit = none
	case !(*limit > 0): //nolint:staticcheck // this form refuses NaN too
		return fmt.Errorf("the limit on %s is %v; use a positive value, or -1 for no limit", name, *limit)
	}
	return nil
}

// ScopeLimit comes before "tokens" or "dollars" in a [LimitError] when the limit is that of a run's scope.
const ScopeLimit = "the scope's "

// A LimitError says which of the [Limits] was reached.
type LimitError struct {
	Limit string // "steps", "tokens", "dollars", "time", "depth" or "delegations"; see also [ScopeLimit]
	Value string // what it was set to
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("the limit on %s (%s) was reached", e.Limit, e.Value)
}
