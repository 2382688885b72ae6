package team

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// failuresKept bounds the members' errors that a run's error wraps.
const failuresKept = 5

// causes are the errors that a run's error wraps: the first that halted it, or
// else its members' first failures.
type causes struct {
	halt     error
	failed   []string // paths
	failures []error
}

// lacks reports whether note would keep the error of a visit.
func (c *causes) lacks(path string, status memory.Status) bool {
	if status == memory.Stopped {
		return c.halt == nil
	}
	return status == memory.Failed && path != schedule.Root && len(c.failed) < failuresKept && !slices.Contains(c.failed, path)
}

func (c *causes) note(path string, status memory.Status, err error) {
	switch {
	case !c.lacks(path, status):
	case status == memory.Stopped:
		c.halt = err
	default:
		c.failed, c.failures = append(c.failed, path), append(c.failures, fmt.Errorf("%s: %w", path, err))
	}
}

func (c *causes) cause() error { return cmp.Or(c.halt, errors.Join(c.failures...)) }

// interrupts reports whether the jobs in progress should be cancelled. At a limit,
// calls in flight are paid for, so they may finish. After another halt there is no point.
func (r *report) interrupts() bool {
	_, limit := errors.AsType[*policy.LimitError](r.err)
	return r.Status == memory.Stopped && !limit
}
