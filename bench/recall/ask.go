package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// A layout is a way for a conversation to get into a log.
type layout struct {
	name      string
	perResult int // turns in each result of a tool; 0 if they are messages
}

var layouts = []layout{{"Messages", 0}, {"A tool's results, one in each", 1}, {"A tool's results, 100 in each", 100}}

type pageRequest struct {
	Page int `json:"page"`
}

// ask logs a conversation, and returns what recall answers to each of its questions.
func ask(ctx context.Context, store memory.Store, l layout, c conversation) (results []string, err error) {
	var said, pages []string
	var replies []llmtest.Reply
	if l.perResult == 0 {
		for pair := range slices.Chunk(c.Turns, 2) {
			said, replies = append(said, pair[0]), append(replies, llmtest.Say(slices.Concat(pair, []string{"…"})[1]))
		}
	} else {
		for turns := range slices.Chunk(c.Turns, l.perResult) {
			replies = append(replies, llmtest.Call("read", fmt.Sprintf(`{"page":%d}`, len(pages))))
			pages = append(pages, strings.Join(turns, "\n"))
		}
	}
	for _, q := range c.Questions {
		arguments, _ := json.Marshal(map[string]string{"query": q.Question}) // strings always encode
		replies = append(replies, llmtest.Call("recall", string(arguments)))
	}
	model := llmtest.New(append(replies, llmtest.Say("Done."))...)
	model.Forget = true

	read := tools.New("read", "Read a page.", func(_ context.Context, r pageRequest) (string, error) { return pages[r.Page], nil })
	keepResult := func(ctx context.Context, call agent.ToolCall, next agent.ToolFunc) (tools.Result, error) {
		result, err := next(ctx, call)
		if call.Name == "recall" {
			results = append(results, result.Text)
		}
		return result, err
	}
	a, err := agent.New(agent.Config{
		Model: model, Store: store, Tools: []tools.Tool{read}, Hooks: []agent.Hooks{{Tool: keepResult}}, Limits: policy.NoLimits(),
		Context: policy.Config{Strategy: policy.Truncate}, // which asks the scripted model for no summary
	})
	if err != nil {
		return nil, err
	}
	session, err := a.Session("")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Delete(ctx, session.ID())) }()
	for _, text := range append(said, "Go on.") {
		if _, err := session.Run(ctx, text); err != nil {
			return nil, err
		}
	}
	return results, nil
}
