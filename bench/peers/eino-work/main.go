// Eino-work does one of the benchmark's jobs on cloudwego/eino: a ChatModelAgent
// whose summarization middleware starts at 80% of the window and counts with
// tiktoken-go, each message once. An unmanaged job has no middleware.
package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/adk/middlewares/summarization"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"

	"github.com/agentteam/agentteam/bench/internal/work"
)

// A rig is what all the agents of a job share.
type rig struct {
	script  *work.Script
	model   model.BaseChatModel
	read    tool.BaseTool
	encoder *tiktoken.Tiktoken
}

func main() {
	work.Main(func(ctx context.Context, s *work.Script) (int, error) { return 0, do(ctx, s) })
}

func do(ctx context.Context, s *work.Script) (err error) {
	r := rig{script: s, model: scripted{script: s}}
	if !s.Unmanaged {
		tiktoken.SetBpeLoader(loader.NewOfflineLoader())
		if r.encoder, err = tiktoken.GetEncoding("o200k_base"); err != nil {
			return err
		}
	}
	if s.Fill == 0 {
		s.Meter.Start()
	}
	if s.Kind == work.HTTP {
		r.model, err = openai.NewChatModel(ctx, &openai.ChatModelConfig{Model: work.ModelName, BaseURL: s.URL, APIKey: "bench"})
		if err != nil {
			return err
		}
	}
	if r.read, err = utils.InferTool(work.ToolName, work.ToolDescription, s.Read); err != nil {
		return err
	}

	answers, failed := make([]string, s.Agents), make(chan error, s.Agents)
	for i := range answers {
		go func() {
			var err error
			answers[i], err = r.run(ctx, work.Role(i))
			failed <- err
		}()
	}
	for range answers {
		if err := <-failed; err != nil {
			return err
		}
	}
	return s.Check(answers...)
}

func (r *rig) run(ctx context.Context, name string) (answer string, err error) {
	var handlers []adk.ChatModelAgentMiddleware
	var counted counter
	if r.encoder != nil {
		counted = counter{encoder: r.encoder, sizes: map[*schema.Message]int{}}
		summariser, err := summarization.New(ctx, &summarization.Config{
			Model: scripted{script: r.script, summarises: true}, TokenCounter: counted.count,
			Trigger: &summarization.TriggerCondition{ContextTokens: r.script.Window * 8 / 10},
		})
		if err != nil {
			return "", err
		}
		handlers = append(handlers, summariser)
	}
	agent, err := adk.NewChatModelAgent(ctx, &adk.ChatModelAgentConfig{
		Name: name, Description: name, Instruction: work.Instructions,
		Model: r.model, MaxIterations: r.script.Steps + 1, Handlers: handlers,
		ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: compose.ToolsNodeConfig{Tools: []tool.BaseTool{r.read}}},
	})
	if err != nil {
		return "", err
	}
	events := adk.NewRunner(ctx, adk.RunnerConfig{Agent: agent}).Query(ctx, work.Task)
	for event, ok := events.Next(); ok; event, ok = events.Next() {
		if event.Err != nil {
			return "", event.Err
		}
		if event.Output != nil && event.Output.MessageOutput != nil {
			answer = event.Output.MessageOutput.Message.Content
		}
	}
	// A step adds two messages. Many more counts than that would be unfair to eino.
	if n, steps := len(counted.sizes), r.script.Steps; r.encoder != nil && (n < 2*steps || n > 2*steps+steps/10+4) {
		return "", fmt.Errorf("%d messages were counted in %d steps, want each once", n, steps)
	}
	return answer, nil
}

// A counter counts each message of one agent once. Tool schemas are left out, in eino's favour.
type counter struct {
	encoder *tiktoken.Tiktoken
	sizes   map[*schema.Message]int
}

func (c *counter) count(_ context.Context, input *summarization.TokenCounterInput) (int, error) {
	const framing = 3
	total := 0
	for _, message := range input.Messages {
		size, ok := c.sizes[message]
		if !ok {
			size = framing + len(c.encoder.EncodeOrdinary(message.Content))
			for _, call := range message.ToolCalls {
				size += len(c.encoder.EncodeOrdinary(call.Function.Name + call.Function.Arguments))
			}
			c.sizes[message] = size
		}
		total += size
	}
	return total, nil
}

// scripted is the script as an eino model.
type scripted struct {
	script     *work.Script
	summarises bool
}

func (m scripted) Generate(_ context.Context, input []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	if m.summarises {
		return schema.AssistantMessage(m.script.Summary(), nil), nil
	}
	var callID, result string
	for _, message := range slices.Backward(input) {
		if message.Role == schema.Tool {
			callID, result = message.ToolCallID, message.Content
			break
		}
	}
	turn, err := m.script.Reply(callID, result)
	reply := schema.AssistantMessage(turn.Text, nil)
	if turn.CallID != "" {
		reply.ToolCalls = []schema.ToolCall{{
			ID: turn.CallID, Type: "function", Function: schema.FunctionCall{Name: work.ToolName, Arguments: turn.Arguments},
		}}
	}
	return reply, err
}

func (scripted) Stream(context.Context, []*schema.Message, ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	return nil, errors.ErrUnsupported // eino's runner does not stream unless it is told to
}
