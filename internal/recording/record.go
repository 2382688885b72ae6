package recording

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
)

// A recordingTrack lets an agent work as it would, and writes down what happens.
type recordingTrack struct {
	*Writer
	log tape.Log
}

func (recordingTrack) Hooked() bool { return false }
func (recordingTrack) Behind() bool { return false }

func (t recordingTrack) Info(ctx context.Context, client *llm.Client, model llm.Model) (llm.Info, error) {
	info, err := client.Info(ctx, model)
	if err == nil {
		t.Model(info)
	}
	return info, err
}

func (t recordingTrack) Generate(ctx context.Context, call tape.ModelCall) (*llm.Response, error) {
	var failed []Attempt
	var attempt Attempt
	var wrote strings.Builder
	fail := func(err error) {
		attempt.setError(err)
		attempt.Wrote = Text(wrote.String())
		failed, attempt = append(failed, attempt), Attempt{}
		wrote.Reset()
	}
	options := call.Options
	options.OnText = func(text string) {
		wrote.WriteString(text)
		call.Options.OnText(text)
	}
	options.OnLoss = func(reported llm.Usage) {
		attempt.Billed = &inline[llm.Usage]{reported}
		call.Options.OnLoss(reported)
	}
	options.OnRetry = func(err error, wait time.Duration) {
		fail(err)
		call.Options.OnRetry(err, wait)
	}

	resp, err := call.Client.Generate(ctx, call.Model, call.Request, options)
	switch {
	case err != nil && ctx.Err() != nil:
		attempt.Kind = cancelled
		fail(errors.New(context.Cause(ctx).Error())) // whatever kind the cause is of, it is not this call's
	case err != nil:
		fail(err)
	}
	t.Exchange(Exchange{Step: call.Step, Summary: call.Summary, At: t.log.Len(), Request: call.Request, Failed: failed, Reply: resp})
	return resp, err
}

func (t recordingTrack) Read(_ context.Context, board tape.Board) (*tape.Reading, error) {
	results, facts, err := board.Posts(board.Read)
	if err != nil || len(results)+len(facts) == 0 {
		return &tape.Reading{}, err
	}
	t.Results(board.Results, board.Read.Results, results...)
	t.Facts(board.Facts, board.Read.Facts, facts...)
	t.HasRead(t.log.Len(), tape.Count{Results: board.Read.Results + len(results), Facts: board.Read.Facts + len(facts)})
	return &tape.Reading{Results: span(board.Read.Results, len(results)), Facts: span(board.Read.Facts, len(facts))}, nil
}

func span(from, n int) []int {
	places := make([]int, n)
	for i := range n {
		places[i] = from + i
	}
	return places
}

func (t recordingTrack) Share(_ context.Context, now int) (int, error) {
	t.Allotted(now)
	return now, nil
}

func (t recordingTrack) Decide(call tape.ToolCall, now *tape.Decision) *tape.Decision {
	if now != nil {
		t.Decision(call, *now)
	}
	return now
}

func (t recordingTrack) Invoke(ctx context.Context, call tape.ToolCall, run func(context.Context) bool) (*tape.Result, error) {
	return tape.None{}.Invoke(ctx, call, run)
}

func (t recordingTrack) Settle(_ context.Context, call tape.ToolCall, result tape.Result) error {
	t.Result(t.log.Len(), call, result)
	return nil
}

func (t recordingTrack) End(_ context.Context, ending tape.Ending) error {
	t.Ending(ending)
	return nil
}
