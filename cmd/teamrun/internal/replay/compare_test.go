package replay_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/cmd/teamrun/internal/replay"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// recording returns a conversation that begins with task and has a call for each
// pair of an argument and a result.
func recording(t *testing.T, task string, calls ...[2]string) replay.Conversation {
	text := fmt.Appendf(nil, `{"role":"user","content":%q}`, task)
	for _, c := range calls {
		text = fmt.Appendf(text, `{"role":"assistant","content":"Next.","tool_calls":[{"id":"c","function":{"name":"open","arguments":{"path":%q}}}]}
			{"role":"tool","tool_call_id":"c","content":%q}`, c[0], c[1])
	}
	path := filepath.Join(t.TempDir(), "chat.jsonl")
	if err := os.WriteFile(path, append(text, `{"role":"assistant","content":"Done."}`...), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(replay.ReadFile(path))
}

func compare(t *testing.T, model llm.Info, conversations ...replay.Conversation) (*replay.Comparison, string) {
	c := must(replay.Compare(t.Context(), conversations, replay.Options{Model: model}))
	var b strings.Builder
	if err := c.Write(&b); err != nil {
		t.Fatal(err)
	}
	return c, b.String()
}

func scoreOf(c *replay.Comparison, strategy string) replay.Score {
	return c.Strategies[slices.IndexFunc(c.Strategies, func(s replay.Score) bool { return s.Strategy == strategy })]
}

func filler(words int) string { return strings.Repeat("word ", words) }

// longWay reads ten passages at its start, and quotes them only at its end.
func longWay(t *testing.T) replay.Conversation {
	calls := make([][2]string, 50)
	for i := range calls {
		calls[i] = [2]string{fmt.Sprint("page ", i), filler(1000 + i)}
	}
	for i := range 10 {
		passage := strings.ReplaceAll("ferry N leaves quay N at N and is back on day N, if wind N allows N", "N", fmt.Sprint("no", i))
		calls[i][1], calls[40+i][0] = passage+"\n"+calls[i][1], passage
	}
	return recording(t, "Read it all.", calls...)
}

func TestWhatAPromptLacksIsReadAgainAndBilled(t *testing.T) {
	c, text := compare(t, llm.Info{Window: 20_000}, longWay(t))
	off, truncated := c.Unmanaged, scoreOf(c, policy.Truncate)
	if off.Served != (replay.Served{Uses: 10, Shown: 10}) || off.Rereads != 0 || truncated.Served != (replay.Served{Uses: 10}) || truncated.Rereads != 10 {
		t.Errorf("off: %+v\ntruncate: %+v", off, truncated)
	}
	if input := truncated.Input - truncated.Cached + truncated.Cached/10; truncated.Bill < input+10*6*5 {
		t.Errorf("the output of the re-reads is not in the bill: %+v", truncated)
	}
	// 15,000 tokens are usable, and each step adds a little over 1,000.
	if len(off.Overflows) != 1 || off.Overflows[0].Step != 16 || off.Compactions != 0 {
		t.Errorf("off: %+v", off)
	}
	for _, s := range c.Strategies {
		if s.Steps != 51 || s.Peak > c.Usable || s.Compactions == 0 || s.Strategy == c.Best && s.Served.Shown < 10 {
			t.Errorf("%+v", s)
		}
	}
	if scoreOf(c, policy.Summarize).Summaries == 0 || truncated.Summaries != 0 {
		t.Errorf("summaries are miscounted:\n%s", text)
	}
	for _, want := range []string{"95%", "chat.jsonl, at step 16", "stand-ins"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func TestAQuotationIsAUseHoweverItIsSpelled(t *testing.T) {
	const code = "if wait > limit {\n\treturn errors.New(\"the server asks for too long a wait\")\n}"
	for name, tc := range map[string]struct {
		result, quotation string
		uses              int
	}{
		"line numbers": {"1\tif wait > limit {\n2\t\treturn errors.New(\"the server asks\n3\tfor too long a wait\")", code, 1},
		"escapes":      {string(must(json.Marshal(strings.ReplaceAll(code, ">", "")))), code, 1},
		"Chinese":      {"数据库连接在凌晨三点超时了两次", "报告：数据库连接在凌晨三点超时了", 1},
		"a few words":  {code, "the server asks for too long", 0},
	} {
		c, text := compare(t, llm.Info{}, recording(t, "Mend it.", [2]string{"a", tc.result}, [2]string{tc.quotation, "ok"}))
		if got := c.Unmanaged.Served; got.Uses != tc.uses || got.Shown != tc.uses || c.Best != policy.Smart {
			t.Errorf("%s: %+v\n%s", name, got, text)
		}
	}
	c, _ := compare(t, llm.Info{}, recording(t, "Write it.", [2]string{code, "ok"}, [2]string{code, "ok"}))
	if off := c.Unmanaged; off.Served.Uses != 0 || off.ServedOwn != (replay.Served{Uses: 1, Shown: 1}) {
		t.Errorf("the model's own words: %+v", off)
	}
}

func TestTheBillCachesWholeBlocksOfTheLastPrompt(t *testing.T) {
	model := llm.Info{Price: &llm.Price{Input: 2, Cached: 0.5, Output: 8}}
	for words, cached := range map[int]int{900: 0, 2050: 2048} {
		c, _ := compare(t, model, recording(t, filler(words), [2]string{"a", "b"}))
		off := c.Unmanaged
		if bill := off.Input - cached + cached/4; off.Cached != cached || off.Bill != bill || int(*off.Dollars*1e6+0.5) != 2*bill {
			t.Errorf("a task of %d words: %+v", words, off)
		}
	}
}

func TestRepeatedCallsAreNoLoop(t *testing.T) {
	c, text := compare(t, llm.Info{}, recording(t, "Wait.", slices.Repeat([][2]string{{"status", "pending"}}, 250)...))
	if steps := scoreOf(c, policy.Truncate).Steps; steps != 251 {
		t.Errorf("%d steps were played", steps)
	}
	if data := string(must(json.Marshal(c))); !strings.Contains(data, `"cost_usd":null`) || strings.Contains(text, "$") {
		t.Errorf("an unknown price is shown:\n%s\n%s", text, data)
	}
}

func TestASessionThatCannotFitIsLeftOutAloud(t *testing.T) {
	small, huge := llm.Info{Window: 4096}, recording(t, filler(5000))
	if c, text := compare(t, small, huge, recording(t, "Hello.")); c.Sessions != 1 || c.Unmanaged.Steps != 1 || !strings.Contains(text, "Left out: "+huge.Name) {
		t.Error(text)
	}
	if _, err := replay.Compare(t.Context(), []replay.Conversation{huge}, replay.Options{Model: small}); err == nil || !strings.Contains(err.Error(), "does not fit") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingStopsAComparison(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := replay.Compare(ctx, []replay.Conversation{longWay(t)}, replay.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// The run has parallel calls, results that were cut, and later user messages.
func TestAStoredRunReplaysAsItRan(t *testing.T) {
	var replies []llmtest.Reply
	for i := range 24 {
		call := func(n int) llm.ToolCall { return llm.ToolCall{Name: "open", Arguments: fmt.Sprintf(`{"n":%d}`, n)} }
		if replies = append(replies, llmtest.Reply{Calls: []llm.ToolCall{call(2 * i), call(2*i + 1)}}); i%8 == 7 {
			replies = append(replies, llmtest.Say("Read."))
		}
	}
	model, store := llmtest.New(replies...), memory.NewInMemory()
	model.Spec.Window = 16_000
	type request struct {
		N int `json:"n"`
	}
	open := tools.New("open", "Open a page.", func(_ context.Context, r request) (string, error) { return filler(100 + r.N%8*r.N%8*1000), nil })
	a := must(agent.New(agent.Config{Model: model, Store: store, Instructions: "Read.", Tools: []tools.Tool{open}, Context: policy.Config{Strategy: policy.Truncate}}))
	session := must(a.Session(""))
	var totals memory.Totals
	for range 3 {
		totals = must(session.Run(t.Context(), "Read on.")).Totals
	}

	c, _ := compare(t, model.Spec, must(replay.ReadRun(t.Context(), store, session.ID()))...)
	if got := scoreOf(c, policy.Truncate); got.Steps != totals.Steps || got.Compactions != totals.Compactions || got.Input != totals.Spend.Input || got.Compactions == 0 {
		t.Errorf("the replay gave %+v, and the run %+v", got, totals)
	}
}
