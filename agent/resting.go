package agent

import (
	"context"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy/gate"
)

// maxResting bounds the sessions of which a member keeps its log in memory between turns.
const maxResting = 16

// A restingLog is a member's log as its last turn in a session left it. With it the next turn
// need not read, count and encode the whole prompt again. It holds nothing that the store does not.
type restingLog struct {
	log   *memory.Log
	cache gate.Cache
}

// restingLogs are those that a member has most recently worked on, oldest first.
type restingLogs struct {
	mu   sync.Mutex
	logs []restingLog
}

func (r *restingLogs) put(resting restingLog) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.logs) == maxResting {
		r.logs = slices.Delete(r.logs, 0, 1)
	}
	r.logs = append(r.logs, resting)
}

// take gives a log to one caller alone.
func (r *restingLogs) take(id memory.LogID) (_ restingLog, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.logs, func(resting restingLog) bool { return resting.log.ID == id })
	if at < 0 {
		return restingLog{}, false
	}
	resting := r.logs[at]
	r.logs = slices.Delete(r.logs, at, at+1)
	return resting, true
}

// openLog goes on from the log as it was left, if the store has it so, and otherwise reads it.
func (s *state) openLog(ctx context.Context) (err error) {
	if resting, found := s.agent.resting.take(s.env.Log); found {
		current, err := resting.log.IsCurrent(ctx, s.env.Store)
		if err != nil {
			return err
		}
		if current {
			s.log, s.gateCache = s.env.Secrets.Reopen(resting.log, s.agent.redactor), resting.cache
			return nil
		}
	}
	s.log, err = s.env.Secrets.Open(ctx, s.env.Log, s.agent.redactor)
	return err
}

// restLog keeps a log that goes on in the session's next turn.
func (s *state) restLog() {
	name := s.env.Log.Agent
	if s.env.Origin.Turn > 0 && logid.Root(name) == name && s.gate != nil {
		s.agent.resting.put(restingLog{s.log, s.gate.Cache()})
	}
}
