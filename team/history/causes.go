package history

import (
	"cmp"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
)

// uncounted stands for the reasons of a run that was stored before they were counted.
const uncounted = "uncounted"

var reasons = map[string]string{
	memory.ReasonOverflow:  "the request did not fit the window",
	memory.ReasonThreshold: "the prompt neared the window",
	memory.ReasonShared:    "the agent passed its share of the team's context",
	memory.ReasonWorking:   "its turns passed the working tokens set for them",
	memory.ReasonSaving:    "there was room, but a shorter prompt costs less",
	uncounted:              "stored before reasons were counted",
}

// Why says why a compaction with this reason came.
func Why(reason string) string { return cmp.Or(reasons[reason], reason) }

// A Cause is how many compactions came for one reason.
type Cause struct {
	Reason string `json:"reason"`
	Why    string `json:"why"`
	Count  int    `json:"count"`
}

// Causes returns why the compactions of some agents came, the most pressing reason first.
func Causes(agents ...memory.Totals) []Cause {
	counts := map[string]int{}
	for _, t := range agents {
		r := t.Reasons
		counts[memory.ReasonOverflow] += r.Overflow
		counts[memory.ReasonThreshold] += r.Threshold
		counts[memory.ReasonShared] += r.Shared
		counts[memory.ReasonWorking] += r.Working
		counts[memory.ReasonSaving] += r.Saving
		counts[uncounted] += t.Compactions - r.Overflow - r.Threshold - r.Shared - r.Working - r.Saving
	}
	var causes []Cause
	for _, reason := range []string{memory.ReasonOverflow, memory.ReasonThreshold, memory.ReasonShared, memory.ReasonWorking, memory.ReasonSaving, uncounted} {
		if counts[reason] > 0 {
			causes = append(causes, Cause{reason, Why(reason), counts[reason]})
		}
	}
	return causes
}

// Compactions says why some agents compacted and how much they fetched again, a
// line for each. There are no lines if none compacted.
func Compactions(agents ...memory.Totals) []string {
	var lines []string
	for _, cause := range Causes(agents...) {
		lines = append(lines, plain.Count(cause.Count, "compaction")+": "+cause.Why)
	}
	refetches := 0
	for _, t := range agents {
		refetches += t.Refetches
	}
	if refetches > 0 {
		lines = append(lines, plain.Count(refetches, "result")+" fetched again after being put aside")
	}
	return lines
}
