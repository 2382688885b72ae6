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
		if s.log.Task == nil {
			return errors.New("the session has no task yet")
		}
		if s.emit = nil; s.gate == nil {
			s.useModel(s.agent.config.Model)
		}
		if err = s.resize(ctx); err == nil {
			snapshot, err = s.snapshot(ctx)
		}
		return err
	})
	return snapshot, err
}

func (s *Session) snapshot(ctx context.Context) (snapshot policy.Snapshot, err error) {
	if s.compactions == nil {
		entries, err := s.seat.Store.Read(ctx, s.seat.Log, memory.Query{Kind: memory.KindCompaction, Newest: true, Limit: reportsKept})
		if err != nil {
			return snapshot, err
		}
		s.compactions = make([]memory.CompactionReport, 0, reportsKept)
		for _, e := range slices.Backward(entries) {
			s.compactions = append(s.compactions, e.Compaction.Report)
		}
	}
	ledger := s.gate.Ledger(&s.log.View)
	snapshot = policy.Snapshot{
		Time: time.Now(), Run: s.ID(), Agent: s.seat.Log.Agent, Model: s.gate.Model.Name, Step: s.log.Totals.Steps,
		Ledger: ledger, Level: ledger.Level(), Episodes: len(s.log.Episodes), Compactions: slices.Clone(s.compactions),
	}
	redactor := s.redactor()
	for _, fact := range s.log.Facts {
		// Together, since it may be the key that shows the value to be a password.
		if line := fact.Key + "=" + fact.Value; redactor.String(line) != line {
			fact = memory.Fact{Key: redactor.String(fact.Key), Value: "[redacted]"}
		}
		snapshot.Facts = append(snapshot.Facts, fact)
	}
	for _, turn := range s.log.Turns[max(0, len(s.log.Turns)-turnsShown):] {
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
	if s.seat.Pool != nil {
		snapshot.Shared, err = s.seat.Pool.Ledger(ctx)
	}
	return snapshot, err
}

// monitor adds a snapshot to the monitor file. It is one write to a file in append
// mode, so the snapshots of many agents, even in many processes, do not mix.
func (s *Session) monitor(ctx context.Context) error {
	config := &s.agent.config.Context
	snapshot, err := s.snapshot(ctx)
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
