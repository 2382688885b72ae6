package team

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/turnstore"
)

// An agentList has the agents of one request of a stored run.
type agentList struct {
	store memory.Store
	run   string
	turn  int
	logs  []string          // all that the request has written to
	paths []string          // in the order of [Result.Agents]
	logAt map[string]string // for the agents whose logs carry on from earlier turns
}

func listAgents(ctx context.Context, store memory.Store, runID string, h *header) (*agentList, error) {
	logs, err := turnstore.For(store, runID, h.Turn, false).Logs(ctx, runID)
	if err != nil {
		return nil, err
	}
	l := &agentList{store: store, run: runID, turn: h.Turn, logs: logs, logAt: map[string]string{}}
	paths := make([]string, 0, len(logs)+len(h.Roster))
	for _, name := range logs {
		if logid.IsBookkeeping(name) {
			continue
		}
		path := logid.Path(name)
		paths = append(paths, path)
		if name != logid.InTurn(h.Turn, path) {
			l.logAt[path] = name
		}
	}
	l.paths = inOrder(h, paths)
	return l, nil
}

// each reads where every agent stands in a run that has some status, one at a time. It gives
// visit the approvals that are the agent's own, since those who wait for it list them too. A long
// output is left in the store.
func (l *agentList) each(ctx context.Context, run memory.Status, visit func(a *AgentResult, own []memory.Approval)) error {
	for i, path := range l.paths {
		log := memory.LogID{Run: l.run, Agent: cmp.Or(l.logAt[path], logid.InTurn(l.turn, path))}
		outcome, err := outcomeIn(ctx, l.store, log, l.turn)
		if err != nil {
			return err
		}
		a := &AgentResult{path, *outcome}
		// A team, a fan-out or a review loop logs no outcome until it is over.
		hasBegun := i+1 < len(l.paths) && strings.HasPrefix(l.paths[i+1], path+"/")
		if a.Status == memory.Running || a.Status == memory.Pending && hasBegun {
			a.Status = underWayIn(run)
		}
		visit(a, slices.DeleteFunc(slices.Clone(a.Approvals), func(approval memory.Approval) bool { return approval.Log != log }))
	}
	return nil
}

// underWayIn returns the status of work that has begun and not ended, in a run that has some status.
func underWayIn(run memory.Status) memory.Status {
	if run == memory.Running || run == memory.Paused {
		return run
	}
	return memory.Stopped
}

// inOrder sorts the paths of a run's logs, adding members that have none yet.
func inOrder(h *header, paths []string) []string {
	rank := make(map[string]int, len(h.Roster))
	for i, s := range h.Roster {
		rank[s.Role] = i
		if !s.OnCall && h.Holder == "" { // a holder answers without the others
			paths = append(paths, s.Role)
		}
	}
	slices.SortFunc(paths, logid.Order(rank))
	return slices.Compact(paths)
}
