package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
)

// Results that do not fit their reader together are condensed in stages. A stage
// divides them into parts, and a child of the reader writes a digest of each:
// "digest@2-7" for the seventh part of the second stage. The digests are the
// results of the next stage, until they fit.

var errNoShorter = errors.New("its results do not fit its window, and their digests are hardly shorter; give it a larger window, or ask for shorter results")

// digester returns the agent that writes a's digests: its model, settings and hooks, with no tools.
func (a *Agent) digester() (*Agent, error) {
	config := a.config
	config.Instructions, config.DisableMemoryTools = sharedctx.DigestInstructions(config.Instructions), true
	config.Rules, config.Skills, config.Tools, config.Output = nil, nil, nil, nil
	config.Settings.Stop, config.Settings.HostedTools, config.Settings.ToolChoice = nil, nil, ""
	digester, err := New(config)
	if err != nil {
		return nil, err
	}
	digester.redactor = a.redactor // which may be its caller's
	digester.prompt.RedactPatterns, digester.prompt.RedactEmails = a.prompt.RedactPatterns, a.prompt.RedactEmails
	return digester, nil
}

// A stage is stored once all its parts are, so that a resume finds the same ones
// whatever is then known of the window.
type stage struct {
	Of      string           `json:"of"` // the fingerprint of the results that it divides
	Parts   []sharedctx.Span `json:"parts"`
	Origin  memory.Origin    `json:"origin,omitzero"` // digests serve one request
	Request int              `json:"request,omitempty"`
}

// recentStages is more than one request's results can go through, since each stage saves a fifth.
const recentStages = 64

// digests has the record in the entry at pos condensed until it fits, and returns what stands for it.
func (b *briefing) digests(ctx context.Context, record sharedctx.Record, room sharedctx.Room, pos int) (_ string, err error) {
	for inputs := record.Inputs; ; {
		if inputs, err = b.condense(ctx, inputs, room); err != nil {
			return "", err
		}
		if text := record.Digested(inputs, b.gate.CanRecall(), pos); room.Holds(text) {
			return text, nil
		}
	}
}

// condense returns the digests of one stage. Until they are written, it pauses the reader.
func (b *briefing) condense(ctx context.Context, inputs []sharedctx.Input, room sharedctx.Room) ([]sharedctx.Input, error) {
	if room.Tokens < sharedctx.LeastRoom {
		return nil, fmt.Errorf("its instructions and its task leave %d tokens for the results that it has to read; give it a larger window", room.Tokens)
	}
	number, parts, err := b.stageOf(ctx, inputs, room)
	if err != nil {
		return nil, err
	}
	outcomes, err := b.awaitDigests(ctx, number, len(parts))
	if err != nil {
		return nil, err
	}
	digests := make([]sharedctx.Input, len(parts))
	waiting := false
	for i, outcome := range outcomes {
		switch {
		case outcome == nil:
			waiting = true
		case outcome.Status != memory.Done:
			return nil, fmt.Errorf("it could not read all its results: %s failed: %s", logid.Digest(number, i+1), outcome.Error)
		default:
			digests[i] = parts[i].Digest(outcome.Output)
		}
	}
	switch {
	case waiting:
		return nil, fmt.Errorf("%w: it waits for digests of its results", ErrPaused)
	case !sharedctx.Shrank(inputs, digests):
		return nil, fmt.Errorf("%w (it has room for %s tokens)", errNoShorter, plain.Number(room.Tokens))
	}
	return digests, nil
}

// awaitDigests returns the outcomes of a stage's writers. Those that the host has yet to run are nil.
func (b *briefing) awaitDigests(ctx context.Context, stage, parts int) ([]*memory.Outcome, error) {
	outcomes := make([]*memory.Outcome, parts)
	for i := range outcomes {
		outcome, err := b.host.Await(ctx, logid.Digest(stage, i+1))
		if errors.Is(err, errors.ErrUnsupported) {
			return b.writeDigests(ctx, stage, parts)
		}
		if err != nil {
			return nil, err
		}
		outcomes[i] = outcome
	}
	return outcomes, nil
}

// writeDigests runs a stage's writers side by side, as the agent would tools.
func (b *briefing) writeDigests(ctx context.Context, stage, parts int) ([]*memory.Outcome, error) {
	digester, err := b.agent.digester()
	if err != nil {
		return nil, err
	}
	outcomes := make([]*memory.Outcome, parts)
	var writers errgroup.Group
	writers.SetLimit(b.agent.config.ParallelTools)
	for i := range outcomes {
		writers.Go(func() error {
			brief, err := host.AssignmentOf(ctx, b.env.Store, b.env.Child(logid.Digest(stage, i+1)))
			if err != nil {
				return err
			}
			env := b.env
			env.Log = b.env.Child(logid.DigestAt(b.log.Totals.Steps, stage, i+1))
			outcomes[i], err = guest{digester}.Work(ctx, host.Solo(env, &brief), b.events.emit)
			if outcomes[i].Status == memory.Stopped {
				return err
			}
			return nil
		})
	}
	return outcomes, writers.Wait()
}

// asked returns the request for which the agent reads its results.
func (b *briefing) asked(ctx context.Context) (string, error) {
	switch brief, err := b.host.Brief(ctx); {
	case err != nil:
		return "", err
	case brief != nil:
		return brief.Task, nil
	}
	if at := slices.IndexFunc(b.log.Turns, func(t memory.Turn) bool { return t[0].Pos == b.log.Request }); at >= 0 {
		return b.log.Turns[at][0].Message.Text, nil
	}
	return b.log.Task.Text, nil
}

// stageOf returns the stage that condenses some results, planning it if it is new.
func (b *briefing) stageOf(ctx context.Context, inputs []sharedctx.Input, room sharedctx.Room) (number int, parts []sharedctx.Span, err error) {
	stagesLog := logid.Bookkeeping(b.env.Log, "stages")
	recent, err := b.env.Store.Read(ctx, stagesLog, memory.Query{Newest: true, Limit: recentStages})
	if err != nil {
		return 0, nil, err
	}
	planned := stage{Of: sharedctx.Fingerprint(inputs), Origin: b.env.Origin, Request: b.log.Request}
	for _, entry := range recent {
		var old stage
		if err := json.Unmarshal(entry.Data, &old); err != nil {
			return 0, nil, fmt.Errorf("%w: stage %d: %w", memory.ErrFormat, entry.Pos+1, err)
		}
		if old.Of == planned.Of && old.Origin == planned.Origin && old.Request == planned.Request {
			return entry.Pos + 1, old.Parts, nil
		}
	}

	asked, err := b.asked(ctx)
	if err != nil {
		return 0, nil, err
	}
	divided, words := sharedctx.Divide(inputs, room)
	number = 1
	if len(recent) > 0 {
		number = recent[0].Pos + 2
	}
	for i, part := range divided {
		task := sharedctx.DigestTask(words, i+1, len(divided), asked)
		if err := b.env.Assign(ctx, logid.Digest(number, i+1), task, part); err != nil {
			return 0, nil, err
		}
		planned.Parts = append(planned.Parts, sharedctx.SpanOf(part))
	}
	return number, planned.Parts, journal.Append(ctx, b.env.Store, stagesLog, planned)
}
