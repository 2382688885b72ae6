package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// How much of the past a snapshot shows.
const (
	reportsKept  = 10
	turnsShown   = 2
	openingShown = 200
)

// Snapshot returns the state of the session's context.
func (s *Session) Snapshot(ctx context.Context) (snapshot policy.Snapshot, err error) {
	err = s.exclusively(ctx, func() error {
		snapshot, err = s.loop.snapshot(ctx)
		return err
	})
	return snapshot, err
}

// snapshot is that of an agent which is not at work.
func (l *loop) snapshot(ctx context.Context) (policy.Snapshot, error) {
	if l.log.Task == nil {
		return policy.Snapshot{}, errors.New("the session has no task yet")
	}
	l.events.emit = nil
	if l.gate == nil {
		l.useModel(l.agent.config.Model)
	}
	if err := l.generator.resize(ctx); err != nil {
		return policy.Snapshot{}, err
	}
	return l.events.snapshot(ctx)
}

func (rep *reporter) snapshot(ctx context.Context) (snapshot policy.Snapshot, err error) {
	if rep.compactions == nil {
		entries, err := rep.env.Store.Read(ctx, rep.env.Log, memory.Query{Kind: memory.KindCompaction, Newest: true, Limit: reportsKept})
		if err != nil {
			return snapshot, err
		}
		rep.compactions = make([]memory.CompactionReport, 0, reportsKept)
		for _, e := range slices.Backward(entries) {
			rep.compactions = append(rep.compactions, e.Compaction.Report)
		}
	}
	ledger := rep.gate.Ledger(&rep.log.View)
	snapshot = policy.Snapshot{
		Time: time.Now(), Run: rep.env.Log.Run, Agent: rep.env.Log.Agent, Model: rep.gate.Model.Name, Step: rep.log.Totals.Steps,
		Ledger: ledger, Level: ledger.Level(), Episodes: len(rep.log.Episodes), Compactions: slices.Clone(rep.compactions),
	}
	redactor := rep.redactor()
	for _, fact := range rep.log.Facts {
		// Together, since it may be the key that shows the value to be a password.
		if line := fact.Key + "=" + fact.Value; redactor.String(line) != line {
			fact = memory.Fact{Key: redactor.String(fact.Key), Value: "[redacted]"}
		}
		snapshot.Facts = append(snapshot.Facts, fact)
	}
	for _, turn := range rep.log.Turns[max(0, len(rep.log.Turns)-turnsShown):] {
		show := func(role llm.Role, text string) {
			snapshot.Newest = append(snapshot.Newest, string(role)+": "+plain.Opening(redactor.String(text), openingShown))
		}
		show(turn[0].Message.Role, memory.MessageText(turn[0].Message))
		for _, call := range turn[0].Message.Calls {
			if result := turn.Result(call.ID); result != nil {
				show(llm.Tool, showable(call.Name, result.Message))
			}
		}
	}
	if rep.budget != nil {
		snapshot.Shared, err = rep.budget.Ledger(ctx)
	}
	return snapshot, err
}

// monitor adds a snapshot to the monitor file. It is one write to a file in append
// mode, so the snapshots of many agents, even in many processes, do not mix.
func (rep *reporter) monitor(ctx context.Context) error {
	config := &rep.agent.config.Context
	snapshot, err := rep.snapshot(ctx)
	if err != nil {
		return err
	}
	data := []byte(snapshot.String())
	if config.MonitorFormat == policy.JSON {
		if data, err = json.Marshal(snapshot); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(config.MonitorPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("writing a snapshot: %w", err)
	}
	_, err = file.Write(append(data, '\n'))
	return errors.Join(err, file.Close())
}
