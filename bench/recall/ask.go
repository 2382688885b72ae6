package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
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

// A script is what the user says in one session, and what the model replies.
type script struct {
	said    []string
	replies []llmtest.Reply
}

// scriptOf returns a session in which some turns get into the log. It adds to pages what its tool returns.
func (l layout) scriptOf(turns []string, pages *[]string) (s script) {
	if l.perResult == 0 {
		for pair := range slices.Chunk(turns, 2) {
			s.said, s.replies = append(s.said, pair[0]), append(s.replies, llmtest.Say(slices.Concat(pair, []string{"…"})[1]))
		}
		return s
	}
	for some := range slices.Chunk(turns, l.perResult) {
		s.replies = append(s.replies, llmtest.Call("read", fmt.Sprintf(`{"page":%d}`, len(*pages))))
		*pages = append(*pages, strings.Join(some, "\n"))
	}
	return script{[]string{"Read on."}, append(s.replies, llmtest.Say("Done."))}
}

// ask logs a conversation, and returns what recall answers to each of its questions. With no
// runs, all is in one session. Otherwise the turns are spread over so many in a scope, and one more asks.
func ask(ctx context.Context, store memory.Store, l layout, runs int, c conversation) (results []string, err error) {
	var pages []string
	var scripts []script
	for i, parts := 0, max(runs, 1); i < parts; i++ {
		scripts = append(scripts, l.scriptOf(c.Turns[i*len(c.Turns)/parts:(i+1)*len(c.Turns)/parts], &pages))
	}
	questions := script{said: []string{"Go on."}}
	for _, q := range c.Questions {
		arguments, _ := json.Marshal(map[string]string{"query": q.Question}) // strings always encode
		questions.replies = append(questions.replies, llmtest.Call("recall", string(arguments)))
	}
	scripts = append(scripts, questions)
	var replies []llmtest.Reply
	for _, s := range scripts {
		replies = append(replies, s.replies...)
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
	if runs == 0 {
		err = inOneSession(ctx, a, store, scripts)
	} else {
		err = inScope(ctx, a, store, scripts)
	}
	return results, err
}

func inOneSession(ctx context.Context, a *agent.Agent, store memory.Store, scripts []script) (err error) {
	session, err := a.Session("")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Delete(ctx, session.ID())) }()
	for _, s := range scripts {
		if err := s.play(ctx, session); err != nil {
			return err
		}
	}
	return nil
}

func inScope(ctx context.Context, a *agent.Agent, store memory.Store, scripts []script) (err error) {
	owner, err := scope.New(store, "recall-"+rand.Text())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, owner.Delete(ctx)) }()
	for _, s := range scripts {
		session, err := a.SessionIn(owner.Name(), "")
		if err == nil {
			err = s.play(ctx, session)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s script) play(ctx context.Context, session *agent.Session) error {
	for _, text := range s.said {
		if _, err := session.Run(ctx, text); err != nil {
			return err
		}
	}
	return nil
}
