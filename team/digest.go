package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/memory"
)

// Results that do not fit their reader together are condensed in stages. A stage
// divides them into parts, and a child of the reader writes a digest of each:
// "digest@2-7" for the seventh part of the second stage. The digests are the
// results of the next stage, until they fit.

const (
	digestForm = "digest@%d-%d"

	digestInstructions = "You condense other agents' results for a reader who has no room for all of them, and who will work from your digest. " +
		"Keep all that bears on the reader's task, with exact names, figures, quotations and citations, and say which result it is from. " +
		"Keep every word of a failure, a missing result or a disagreement. Merge what repeats, and give counts. " +
		"Add nothing, and do not do the reader's task. Answer with the digest alone."
	digestTask = "Write a digest of the results below, in at most %d words. They are part %d of %d."
)

var errNoShorter = errors.New("its results do not fit its window, and their digests are hardly shorter; give it a larger window, or ask for shorter results")

func digestName(stage, part int) string { return fmt.Sprintf(digestForm, stage, part) }

// digestPlace returns the stage and the part that a child's name stands for, or zeros if it is no digest's.
func digestPlace(name string) (stage, part int) {
	if !strings.Contains(name, "@") {
		return 0, 0
	}
	if _, err := fmt.Sscanf(name, digestForm, &stage, &part); err != nil {
		return 0, 0
	}
	return stage, part
}

func isDigest(path string) bool {
	stage, _ := digestPlace(lastName(path))
	return stage > 0
}

func lastName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// digesterFor returns the worker that writes a reader's digests: its model, settings
// and hooks, with no tools. Few readers need one, so its agent is made when one does.
func digesterFor(reader *worker, config agent.Config) *worker {
	instructions := digestInstructions
	if config.Instructions != "" {
		instructions += "\n\nThe reader's instructions, which are not yours:\n" + config.Instructions
	}
	config.Instructions, config.DisableMemoryTools = instructions, true
	config.Rules, config.Skills, config.Tools, config.Output = nil, nil, nil, nil
	config.Settings = asideFrom(config.Settings)
	w := &worker{agent: lazyAgent(config), group: reader.group, role: "digest writer for " + reader.role, timeout: reader.timeout}
	w.digester = w // a part that was planned for a larger window is divided again
	return w
}

// A stage is stored once all its parts are, so that a resume finds the same ones
// whatever is then known of the window.
type stage struct {
	Of    string `json:"of"` // the fingerprint of the results that it divides
	Parts []span `json:"parts"`
}

// An assignment is what the writer of one digest is given.
type assignment struct {
	Task   string       `json:"task"`
	Inputs []seat.Input `json:"inputs"`
}

func stagesLog(reader *place) memory.LogID { return logid.Bookkeeping(reader.log(), "stages") }
func assignmentLog(digest memory.LogID) memory.LogID {
	return logid.Bookkeeping(digest, "assignment")
}

// condense returns the digests of one stage. Until they are written, it pauses the reader.
func (v *visit) condense(ctx context.Context, inputs []seat.Input, room seat.Room) ([]seat.Input, error) {
	if room.Tokens < seat.LeastRoom {
		return nil, fmt.Errorf("its instructions and its task leave %d tokens for the results that it has to read; give it a larger window", room.Tokens)
	}
	number, parts, err := v.stageOf(ctx, inputs, room)
	if err != nil {
		return nil, err
	}
	digests := make([]seat.Input, len(parts))
	waiting := false
	for i, part := range parts {
		name := digestName(number, i+1)
		outcome, err := v.outcomeOf(ctx, name)
		switch _, ended := v.ended[name]; {
		case err != nil:
			return nil, err
		case outcome.Status == memory.Done:
			digests[i] = part.digest(outcome.Output)
		case ended: // a failure from before a resume gets another try
			return nil, fmt.Errorf("it could not read all its results: %s failed: %s", name, outcome.Error)
		default:
			v.waitFor(name)
			waiting = true
		}
	}
	switch {
	case waiting:
		return nil, fmt.Errorf("%w: it waits for digests of its results", ErrPaused)
	case bytesIn(digests)*5 > bytesIn(inputs)*4: // saving a fifth bounds all stages at five times the first
		return nil, fmt.Errorf("%w (it has room for %s tokens)", errNoShorter, plain.Number(room.Tokens))
	}
	return digests, nil
}

// stageOf returns the stage that condenses some results, planning it if it is new.
func (v *visit) stageOf(ctx context.Context, inputs []seat.Input, room seat.Room) (number int, parts []span, err error) {
	store := v.run.team.store
	stages, err := journal.All[stage](ctx, store, stagesLog(v.place))
	if err != nil {
		return 0, nil, err
	}
	planned := stage{Of: fingerprint(inputs)}
	if at := slices.IndexFunc(stages, func(s stage) bool { return s.Of == planned.Of }); at >= 0 {
		return at + 1, stages[at].Parts, nil
	}

	brief, err := v.brief(ctx)
	if err != nil {
		return 0, nil, err
	}
	divided, words := divide(inputs, room)
	number = len(stages) + 1
	for i, part := range divided {
		task := fmt.Sprintf(digestTask, words, i+1, len(divided)) + "\n\nThe reader's task:\n" + cmp.Or(brief.Task, "The team's objective.")
		if err := journal.Append(ctx, store, assignmentLog(v.childLog(digestName(number, i+1))), assignment{task, part}); err != nil {
			return 0, nil, err
		}
		planned.Parts = append(planned.Parts, spanOf(part))
	}
	return number, planned.Parts, journal.Append(ctx, store, stagesLog(v.place), planned)
}

func assignmentOf(ctx context.Context, reader *place, name string) (seat.Brief, error) {
	all, err := journal.All[assignment](ctx, reader.run.team.store, assignmentLog(reader.childLog(name)))
	if err != nil {
		return seat.Brief{}, err
	}
	if len(all) == 0 {
		return seat.Brief{}, fmt.Errorf("%w: %s has no assignment", memory.ErrFormat, name)
	}
	newest := all[len(all)-1] // any other is of a plan that a crash left unfinished
	return seat.Brief{Task: newest.Task, Inputs: newest.Inputs}, nil
}
