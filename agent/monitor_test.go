package agent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

func TestTheLedgerFillsEverySegment(t *testing.T) {
	model := worker(128000, reads(1))
	model.Spec = llm.Lookup("gpt-4o-mini")
	events, err := collect(t.Context(), newAgent(t, agent.Config{
		Model: model, Instructions: prose(0, 100), Rules: []string{prose(1, 200)}, Skills: []agent.Skill{{Name: "s", Text: prose(2, 300)}},
		Facts: []memory.Fact{{Key: "k", Value: prose(3, 400)}}, Tools: pagesOf(500),
	}), prose(4, 600))
	if err != nil {
		t.Fatal(err)
	}
	ledger := ofKind(events, agent.Request)[1].Ledger
	used := ledger.Used
	for i, got := range []int{used.ToolSchemas / 100 * 100, used.System, used.Rules, used.Skills, used.Memory, used.ToolOutputs, used.History} {
		if want := max(100, i*100); got < want || got > want+60 {
			t.Errorf("segment %d has %d tokens, want about %d", i, got, want)
		}
	}
	if used.Total() != sizeOf(lastStep(model)) || ledger.Budget.Usable != 111616 || ledger.Budget.Segments.History != 84616 {
		t.Errorf("%+v for a request of %d tokens", ledger, sizeOf(lastStep(model)))
	}
}

func TestTheFiveLevelsAreEventsAndLogLines(t *testing.T) {
	var log bytes.Buffer
	events, err := collect(t.Context(), newAgent(t, agent.Config{
		Model: worker(16000, reads(28)), Tools: pagesOf(420), Logger: zerolog.New(&log),
		Context: policy.Config{DisableAutoCompact: true, Segments: policy.Segments{Buffer: 1}},
	}), "Read.")
	var levels []string
	for _, e := range ofKind(events, agent.LevelChanged) {
		levels = append(levels, string(e.Level))
		requireContains(t, log.String(), `"usage":"`+string(e.Level)+`"`)
	}
	if got := strings.Join(levels, " "); err != nil || !strings.HasPrefix(got, "info notice warning critical overflow") {
		t.Errorf("%v, levels: %s", err, got)
	}
}

func TestManyAgentsWriteWholeSnapshotsToOneFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "context.jsonl")
	var wg sync.WaitGroup
	for i := range 16 {
		a := newAgent(t, agent.Config{
			Name: fmt.Sprint("reader", i), Model: worker(16000, reads(9)), Tools: pagesOf(2000),
			Context: policy.Config{MonitorPath: path, MonitorFormat: "JSON"},
		})
		wg.Go(func() {
			if _, err := a.Run(t.Context(), "Read."); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for line := range bytes.Lines(data) {
		var snapshot policy.Snapshot
		if err := json.Unmarshal(line, &snapshot); err != nil || snapshot.Step == 9 && len(snapshot.Compactions) == 0 {
			t.Fatalf("%v in %s", err, line)
		}
		count++
	}
	if count != 160 {
		t.Errorf("%d snapshots of 160 steps", count)
	}
}

func TestSecretsReachTheModelAndNothingThatPeopleRead(t *testing.T) {
	key := "sk-" + "proj-" + strings.Repeat("Ab1x", 10)
	secrets := []string{key, "hunter22", "TICKET-77", "ada@example.com"}
	said := fmt.Sprintf("token budget; key %s, postgres://app:hunter22@db/x, TICKET-77, ada@example.com", key)
	model := llmtest.New(llmtest.Call("read", fmt.Sprintf(`{"page":1,"note":%q}`, said)), llmtest.Fail(errors.New("bad: "+said)))
	var log bytes.Buffer
	path := filepath.Join(t.TempDir(), "context.txt")
	events, runErr := collect(t.Context(), newAgent(t, agent.Config{
		Model: model, Tools: pagesOf(1), Facts: []memory.Fact{{Key: "password", Value: "hunter22"}}, Logger: zerolog.New(&log),
		Context: policy.Config{MonitorPath: path, RedactPatterns: []string{`TICKET-\d+`}, RedactEmails: true},
	}), said)

	snapshots, err := os.ReadFile(path)
	progress, jsonErr := json.Marshal(events)
	if err = errors.Join(err, jsonErr); err != nil || runErr == nil {
		t.Fatal(err, runErr)
	}
	for _, shown := range []string{string(snapshots), log.String(), runErr.Error(), string(progress)} {
		requireLacks(t, shown, secrets...)
		requireContains(t, shown, "token budget")
	}
	requireContains(t, llmtest.Text(lastStep(model)), secrets...)
}

func TestAnAPIKeyCannotBePrintedFromAnAgent(t *testing.T) {
	model, err := openai.NewWith(openai.Config{Model: "gpt-4o", BaseURL: "http://127.0.0.1:1/v1", APIKey: llm.NewSecret("dummy-key")})
	if err != nil {
		t.Fatal(err)
	}
	cfg := agent.Config{Model: model}
	var call agent.ModelCall
	cfg.Hooks = []agent.Hooks{{Model: func(_ context.Context, c agent.ModelCall, _ agent.ModelFunc) (*llm.Response, error) {
		call = c
		return &llm.Response{Message: &llm.Message{Role: llm.Assistant, Text: "cached"}}, nil
	}}}
	s := newSession(t, cfg, "")
	if result, err := s.Run(t.Context(), "Hello."); err != nil || result.Output != "cached" {
		t.Fatal(result, err)
	}
	marshalled, _ := json.Marshal(struct{ Model llm.Model }{model})
	requireLacks(t, fmt.Sprintf("%v %+v %#v %+v %#v %#v %s", cfg, cfg, cfg, s, model, call, marshalled), "dummy-key")
}
