package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/tools"
)

// paddingKey marks the records that stand where a recorded run paused or failed, and its playback does not.
const paddingKey = "padding"

// tape returns what records the agent or plays it back, which is usually [tape.None].
func (a *Agent) tape() tape.Tape { return tape.Of(a.config.Model) }

func (l *loop) openTrack() {
	l.track = l.agent.tape().Track(tape.Agent{Run: l.env.Log.Run, Path: l.env.Log.Agent, Log: tapedLog{l}, Redactor: l.redactor()})
}

type tapedLog struct{ *loop }

func (l tapedLog) Len() int { return l.log.Len }

func (l tapedLog) PadTo(ctx context.Context, length int) error {
	if length <= l.log.Len {
		return nil
	}
	return l.log.Append(ctx, slices.Repeat([]memory.Entry{{Kind: memory.KindRecord, Key: paddingKey}}, length-l.log.Len)...)
}

func (l tapedLog) Restart(ctx context.Context) error {
	l.progress.repairs, l.progress.repeats = 0, repeats{}
	l.stepper.compactor.summaries, l.stepper.onFallback = backoff{}, false
	l.useModel(l.agent.config.Model)
	if err := l.generator.resize(ctx); err != nil {
		return err
	}
	return l.preamble.logSetup(ctx)
}

// info returns what is now known of a model.
func (s *state) info(ctx context.Context, model llm.Model) (llm.Info, error) {
	return s.track.Info(ctx, s.agent.config.Client, model)
}

// news returns the posts that the agent is to read.
func (s *state) news(ctx context.Context, team host.Peers) (results []sharedctx.Post, facts []memory.Fact, err error) {
	board := tape.Board{Read: tape.Count{Results: s.log.Peers.ResultsRead, Facts: s.log.Peers.FactsRead}}
	board.Results, board.Facts = team.Boards()
	board.Posts = func(from tape.Count) (authors, keys []string, _ error) {
		results, facts, err := team.News(ctx, memory.Peers{ResultsRead: from.Results, FactsRead: from.Facts})
		for _, post := range results {
			authors = append(authors, post.Author)
		}
		for _, fact := range facts {
			keys = append(keys, fact.Key)
		}
		return authors, keys, err
	}
	reading, err := s.track.Read(ctx, board)
	switch {
	case err != nil:
		return nil, nil, err
	case reading == nil:
		return team.News(ctx, s.log.Peers)
	}
	results, facts, err = team.News(ctx, memory.Peers{})
	if err != nil {
		return nil, nil, err
	}
	return pick(results, reading.Results), pick(facts, reading.Facts), nil
}

func pick[T any](all []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = all[place]
	}
	return picked
}

// taped returns a job's call as a track knows it.
func (tr *toolRunner) taped(j *job) tape.ToolCall {
	call := tape.ToolCall{Place: j.call.Key[strings.LastIndexByte(j.call.Key, '@')+1:], ID: j.call.ID, Name: j.call.Name}
	switch {
	case tr.agent.config.hasOwnTool(call.Name):
		call.Source = tape.Self
		if call.Name == recallName && tr.budget != nil {
			if args, err := parseRecall(j.call.Arguments); err == nil && cmp.Or(args.agent, tr.agent.config.Name) != tr.agent.config.Name {
				call.Source = tape.PeerLog
			}
		}
	case tr.host.Peers() != nil && tr.host.Peers().Owns(call.Name):
		call.Source = tape.Agents
	}
	return call
}

// onTrack has run answer a job, unless the agent's track does.
func (tr *toolRunner) onTrack(ctx context.Context, j *job, run func(context.Context)) {
	recorded, err := tr.track.Invoke(ctx, tr.taped(j), func(ctx context.Context) bool {
		run(ctx)
		return !errors.Is(j.err, tools.ErrPending) && !errors.As(j.err, new(host.InterruptError))
	})
	switch {
	case errors.Is(err, tape.ErrNoResult):
		j.err = tools.ErrPending
	case err != nil:
		j.err = host.InterruptError{Err: err}
	case recorded == nil:
	case recorded.Failed:
		j.err = errors.New(recorded.Text)
	default:
		j.result = tools.Result{Text: recorded.Text, Images: recorded.Images, Files: recorded.Files}
	}
}

// endTrack returns err, unless a playback finds that the agent should not have ended so.
func (s *state) endTrack(ctx context.Context, err error) error {
	status := statusAfter(ctx, err)
	if status == memory.Paused {
		return err
	}
	ending := tape.Ending{Status: string(status)}
	if err != nil {
		ending.Error = s.redactor().String(err.Error())
	}
	return cmp.Or(s.track.End(ctx, ending), err)
}

// decision returns what has been decided about a call, or nil if it must wait for a person.
func (tr *toolRunner) decision(ctx context.Context, j *job) (*Decision, error) {
	stored, err := tr.storedDecision(ctx, j)
	if err != nil || j.err != nil || !j.tool.Guarded() {
		return stored, err
	}
	var now *tape.Decision
	if stored != nil {
		now = &tape.Decision{Approve: stored.Approve, Reason: stored.Reason}
	}
	if decided := tr.track.Decide(tr.taped(j), now); decided != nil {
		return &Decision{Approve: decided.Approve, Reason: decided.Reason}, nil
	}
	return nil, nil
}
