// Ours does one of the benchmark's jobs on agentteam, through the public API.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/bench/internal/work"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

const encoding = "o200k_base"

func main() {
	work.Main(func(ctx context.Context, s *work.Script) (int, error) {
		counter := tokens.For(encoding)
		if !s.Unmanaged && s.Kind != work.Resume { // to resume is to start from nothing
			counter.Count("Load the vocabulary.")
		}
		if s.Fill == 0 {
			s.Meter.Start()
		}
		switch s.Kind {
		case work.Count:
			return counter.Count(s.Corpus), nil
		case work.Steps, work.HTTP:
			return 0, solo(ctx, s)
		case work.Crowd:
			return 0, crowd(ctx, s)
		case work.Items:
			return 0, fanOut(ctx, s)
		case work.Bare:
			return 0, bare(ctx, s)
		case work.Durable, work.Resume:
			return 0, durable(ctx, s)
		}
		return 0, fmt.Errorf("unknown job %q", s.Kind)
	})
}

// model is the script as an llm.Model. The one in llmtest checks every request
// from end to end, which would be charged to the runtime.
type model struct{ script *work.Script }

func (m model) Info() llm.Info {
	return llm.Info{Name: work.ModelName, Window: m.script.Window, Encoding: encoding}
}

func (m model) Generate(_ context.Context, req *llm.Request, _ func(string)) (*llm.Response, error) {
	reply := &llm.Response{Message: &llm.Message{Role: llm.Assistant}, Stop: llm.StopEnd}
	if !m.script.Unmanaged && !m.script.Silent {
		reply.Usage = usageOf(req)
	}
	if req.TextOnly || len(req.Tools) == 0 {
		reply.Message.Text = m.script.Summary()
		return reply, nil
	}
	var callID, result string
	for _, message := range slices.Backward(req.Messages) {
		if message.Role == llm.Tool {
			callID, result = message.CallID, message.Text
			break
		}
	}
	turn, err := m.script.Reply(callID, result)
	reply.Message.Text = turn.Text
	if turn.CallID != "" {
		reply.Message.Calls = []llm.ToolCall{{ID: turn.CallID, Name: work.ToolName, Arguments: turn.Arguments}}
	}
	return reply, err
}

// usageOf reports a size, as providers do. It goes by lengths, since counting would be charged to the runtime.
func usageOf(req *llm.Request) llm.Usage {
	const bytesPerToken, framing, schemas, reply = 4, 10, 300, 20
	usage := llm.Usage{Input: schemas, Output: reply}
	for _, message := range req.Messages {
		usage.Input += framing + len(message.Text)/bytesPerToken
	}
	return usage
}

func config(s *work.Script) agent.Config {
	cfg := agent.Config{
		Model: model{s}, Instructions: work.Instructions, Limits: policy.NoLimits(),
		Tools: []tools.Tool{tools.New(work.ToolName, work.ToolDescription, s.Read)},
	}
	cfg.Limits.Tokens = 1 << 60 // out of reach, but accounted for at every call, as the default limit is
	if s.Unmanaged {
		cfg.Context.Strategy = policy.Off
	}
	return cfg
}

func solo(ctx context.Context, s *work.Script) (err error) {
	cfg := config(s)
	if s.Kind == work.HTTP {
		cfg.Context.WorkingTokens = s.Window / 2 // or the history would be folded
		cfg.Model, err = openai.NewWith(openai.Config{
			Model: work.ModelName, BaseURL: s.URL, APIKey: llm.NewSecret("bench"), API: openai.Chat, Window: s.Window,
		})
		if err != nil {
			return err
		}
	}
	reader, err := agent.New(cfg)
	if err != nil {
		return err
	}
	result, err := reader.Run(ctx, work.Task)
	if err != nil {
		return err
	}
	return s.Check(result.Output)
}

func crowd(ctx context.Context, s *work.Script) error {
	cfg := config(s)
	members := make([]team.Member, s.Agents)
	for i := range members {
		members[i] = team.Member{Role: work.Role(i), Instructions: cfg.Instructions, Tools: cfg.Tools}
	}
	readers, err := team.New(team.Config{Model: cfg.Model, Members: members, Limits: cfg.Limits})
	if err != nil {
		return err
	}
	result, err := readers.Run(ctx, work.Task)
	if err != nil {
		return err
	}
	var answers []string
	for _, member := range result.Agents {
		answers = append(answers, member.Output)
	}
	return s.Check(answers...)
}

// bare is the least that an agent can be: no log, no checks, no events.
func bare(ctx context.Context, s *work.Script) error {
	req := &llm.Request{
		Messages: []*llm.Message{{Role: llm.System, Text: work.Instructions}, {Role: llm.User, Text: work.Task}},
		Tools:    []*llm.ToolSpec{{Name: work.ToolName}},
	}
	for {
		reply, err := model{s}.Generate(ctx, req, nil)
		if err != nil {
			return err
		}
		if len(reply.Message.Calls) == 0 {
			return s.Check(reply.Message.Text)
		}
		call := reply.Message.Calls[0]
		var arguments work.Arguments
		if err := json.Unmarshal([]byte(call.Arguments), &arguments); err != nil {
			return err
		}
		result, err := s.Read(ctx, arguments)
		if err != nil {
			return err
		}
		req.Messages = append(req.Messages, reply.Message, &llm.Message{Role: llm.Tool, CallID: call.ID, Text: result})
	}
}

// durable works until its step limit, one short of the answer, so that the run can be resumed.
func durable(ctx context.Context, s *work.Script) error {
	store, err := sqlite.Open(ctx, s.Store)
	if err != nil {
		return err
	}
	defer store.Close()

	cfg := config(s)
	cfg.Store, cfg.Limits.Steps = store, s.Steps
	reader, err := agent.New(cfg)
	if err != nil {
		return err
	}
	session, err := reader.Session("long")
	if err != nil {
		return err
	}
	var result *agent.Result
	reads := s.Steps
	if s.Kind == work.Resume {
		reads = 1
		result, err = session.Resume(ctx)
	} else {
		result, err = session.Run(ctx, work.Task)
	}
	if _, limited := errors.AsType[*policy.LimitError](err); !limited {
		return errors.Join(errors.New("the run did not reach its step limit"), err)
	}
	if result.Totals.Steps != s.Steps || s.Reads() != reads {
		return fmt.Errorf("the run is at step %d after %d reads, want %d and %d", result.Totals.Steps, s.Reads(), s.Steps, reads)
	}
	return nil
}
