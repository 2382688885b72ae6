package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/bench/internal/work"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/team"
)

// itemMark starts each item, and so tells it from the rest of a prompt.
const itemMark = "page_"

// echo answers with the item that it is given.
type echo struct{ model }

func (echo) Generate(_ context.Context, req *llm.Request, _ func(string)) (*llm.Response, error) {
	_, item, _ := strings.Cut(req.Messages[len(req.Messages)-1].Text, itemMark)
	return &llm.Response{Message: &llm.Message{Role: llm.Assistant, Text: itemMark + item}, Stop: llm.StopEnd}, nil
}

func fanOut(ctx context.Context, s *work.Script) error {
	store, err := sqlite.Open(ctx, s.Store)
	if err != nil {
		return err
	}
	defer store.Close()

	// Not the corpus, whose echo may read as a tool call or as reasoning, and be refused as an answer.
	filler := strings.Repeat("word ", s.Page/len("word "))
	items := make([]string, s.Agents)
	for i := range items {
		items[i] = fmt.Sprintf("%s%d %s", itemMark, i+1, filler)
	}
	cfg := team.Config{Model: echo{model{s}}, Store: store, Members: []team.Member{{Role: "reader", Instructions: "Repeat the item.", Items: items}}}
	cfg.Limits.Tokens = config(s).Limits.Tokens
	readers, err := team.New(cfg)
	if err != nil {
		return err
	}
	result, err := readers.Run(ctx, work.Task)
	if err != nil {
		return err
	}
	if len(result.Agents) != 1+len(items) {
		return fmt.Errorf("%d results for a member and its %d items", len(result.Agents), len(items))
	}
	for i, each := range result.Agents[1:] {
		if !strings.HasPrefix(each.Output, itemMark+strconv.Itoa(i+1)) {
			return fmt.Errorf("%s answered %.200q", each.Path, each.Output)
		}
	}
	return nil
}
