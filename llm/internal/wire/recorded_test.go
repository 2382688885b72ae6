package wire_test

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/tokens"
)

// A recording is one real exchange with a provider.
type recording struct {
	name        string
	API, Host   string
	Request     json.RawMessage
	Status      int
	ContentType string `json:"content_type"`
	Response    string
}

func recordings(t *testing.T) []recording {
	t.Helper()
	paths, _ := filepath.Glob("../../../../shared/wire/*.json")
	if len(paths) == 0 {
		t.Skip("no recorded exchanges in ../shared")
	}
	all := make([]recording, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &all[i])
		}
		if err != nil {
			t.Fatal(err)
		}
		all[i].name = strings.TrimSuffix(filepath.Base(path), ".json")
	}
	return all
}

func (r recording) replay(t *testing.T) (model, *wiretest.Script) {
	t.Helper()
	script := wiretest.Play(wiretest.Answer{Status: r.Status, Header: http.Header{"Content-Type": {r.ContentType}}, Body: r.Response})
	return connect(t, r.API, options{name: gjson.GetBytes(r.Request, "model").Str, url: wiretest.BaseURL, client: script.Client()}), script
}

// An expectation is read from a recording by paths alone, without the adapters' assembly.
type expectation struct {
	text, ids, names, arguments string // each joined over the reply
	usage                       llm.Usage
	opaque                      []string // what must go back with the reply
}

func (r recording) expect() expectation {
	var events []string
	for line := range strings.Lines(r.Response) {
		if data, ok := strings.CutPrefix(line, "data: {"); ok {
			events = append(events, "{"+data)
		}
	}
	if events == nil {
		events = []string{r.Response}
	}
	all := func(paths ...string) (found []string) {
		for _, event := range events {
			for _, path := range paths {
				for _, value := range gjson.Get(event, "["+path+"]|@flatten:{\"deep\":true}").Array() {
					if value.String() != "" {
						found = append(found, value.String())
					}
				}
			}
		}
		return found
	}
	joined := func(paths ...string) string { return strings.Join(all(paths...), "") }
	last := func(paths ...string) int {
		values := append([]string{"0"}, all(paths...)...)
		return int(gjson.Parse(values[len(values)-1]).Int())
	}

	switch r.API {
	case "chat":
		field := func(path string) string { return joined("choices.0.delta."+path, "choices.0.message."+path) }
		input := last("usage.prompt_tokens")
		return expectation{
			field("content"), field("tool_calls.#.id"), field("tool_calls.#.function.name"), field("tool_calls.#.function.arguments"),
			llm.Usage{Input: input, Output: last("usage.total_tokens") - input, Cached: last("timings.cache_n", "usage.num_cached_tokens", "usage.prompt_tokens_details.cached_tokens")},
			[]string{field("reasoning_content"), field("reasoning"), field("reasoning_details.#.data")},
		}
	case "responses":
		opaque := all("output.#.encrypted_content", "output.#.phase", `output.#(type=="reasoning")#.content.#.text`)
		if final := gjson.Get(events[len(events)-1], "response"); final.Exists() {
			events = slices.DeleteFunc(events, func(event string) bool { return gjson.Get(event, "type").Str != "response.output_item.done" })
			opaque = all("item.encrypted_content", "item.phase", "item.content.#.text")
			events = []string{final.Raw}
		}
		return expectation{
			joined(`output.#(type=="message")#.content.#.text`), joined("output.#.call_id"), joined("output.#.name"), joined("output.#.arguments"),
			llm.Usage{
				Input: last("usage.input_tokens"), Output: last("usage.output_tokens"),
				Cached: last("usage.input_tokens_details.cached_tokens"), CacheWrite: last("usage.input_tokens_details.cache_write_tokens"),
			},
			opaque,
		}
	}
	count := func(field string) int { return last("message.usage."+field, "usage."+field) }
	usage := llm.Usage{Cached: count("cache_read_input_tokens"), CacheWrite: count("cache_creation_input_tokens"), Output: count("output_tokens")}
	usage.Input = count("input_tokens") + usage.Cached + usage.CacheWrite
	return expectation{
		joined("content.#.text", "delta.text"), joined("content.#.id", "content_block.id"), joined("content.#.name", "content_block.name"),
		joined("content.#.input", "delta.partial_json"), usage,
		append(all("content.#.signature", "content.#.data", "content_block.data"), joined("delta.signature"), joined("content.#.thinking", "delta.thinking")),
	}
}

func TestRecordedExchangesReplay(t *testing.T) {
	all, returned := recordings(t), 0
	defer func() { t.Logf("%d exchanges, with %d pieces of state sent back", len(all), returned) }()
	for _, r := range all {
		t.Run(r.name, func(t *testing.T) {
			m, script := r.replay(t)
			if r.Status != http.StatusOK {
				kind := cmp.Or(map[int]error{http.StatusTooManyRequests: llm.ErrRateLimit}[r.Status], llm.ErrRejected)
				if e := failure(t, m, kind); e.Status != r.Status || !strings.HasPrefix(e.Message, gjson.Get(r.Response, "error.message").Str) {
					t.Errorf("got %v", e)
				}
				return
			}
			req, want := wiretest.Ask(wiretest.User("Go.")), r.expect()
			req.MaxOutput = 0
			if want.text+want.names == "" || want.usage.Input == 0 {
				t.Fatalf("nothing is expected: %+v", want)
			}
			res := generate(t, m, req)
			var ids, names, arguments string
			req.Messages = append(req.Messages, res.Message)
			for _, call := range res.Message.Calls {
				ids, names, arguments = ids+call.ID, names+call.Name, arguments+call.Arguments
				req.Messages = append(req.Messages, wiretest.Result(call.ID))
				if !json.Valid([]byte(call.Arguments)) {
					t.Errorf("the arguments %q are not JSON", call.Arguments)
				}
			}
			if res.Message.Text != want.text || ids != want.ids || names != want.names || arguments != want.arguments ||
				res.Usage != want.usage || res.Stop != llm.StopEnd {
				t.Errorf("got %q, %v, %+v, %s\nwant %+v", res.Message.Text, res.Message.Calls, res.Usage, res.Stop, want)
			}

			generate(t, m, req)
			for _, opaque := range slices.DeleteFunc(want.opaque, func(s string) bool { return s == "" }) {
				returned++
				if quoted, _ := json.Marshal(opaque); !strings.Contains(script.Last().Raw, string(quoted)) {
					t.Errorf("%.60q did not go back", opaque)
				}
			}
		})
	}
}

// chatRequest reads a recorded Chat Completions request.
func chatRequest(body gjson.Result) *llm.Request {
	req := &llm.Request{}
	for _, tool := range body.Get("tools.#.function").Array() {
		req.Tools = append(req.Tools, &llm.ToolSpec{Name: tool.Get("name").Str, Description: tool.Get("description").Str, Schema: []byte(tool.Get("parameters").Raw)})
	}
	for _, in := range body.Get("messages").Array() {
		m := &llm.Message{Role: llm.Role(in.Get("role").Str), Text: in.Get("content").Str, CallID: in.Get("tool_call_id").Str}
		for _, text := range in.Get("content.#.text").Array() {
			m.Text += text.Str
		}
		for _, call := range in.Get("tool_calls").Array() {
			m.Calls = append(m.Calls, llm.ToolCall{ID: call.Get("id").Str, Name: call.Get("function.name").Str, Arguments: call.Get("function.arguments").Str})
		}
		req.Messages = append(req.Messages, m)
	}
	return req
}

func TestPromptCountsAreCloseToWhatOpenAIReported(t *testing.T) {
	var errs []float64
	under, over := 0.0, 0.0
	for _, r := range recordings(t) {
		if r.API != "chat" || r.Host != "api.openai.com" || r.Status != http.StatusOK {
			continue
		}
		m, _ := r.replay(t)
		req := chatRequest(gjson.ParseBytes(r.Request))
		counted, reported := tokens.ForModel(m.Info()).Request(req), generate(t, m, req).Usage.Input
		off := 100 * float64(counted-reported) / float64(reported)
		if off < -5 {
			t.Errorf("%s: counted %d tokens of %d", r.name, counted, reported)
		}
		errs, under, over = append(errs, math.Abs(off)), min(under, off), max(over, off)
	}
	slices.Sort(errs)
	median := errs[len(errs)/2]
	t.Logf("%d prompts: median error %.1f%%, from %.1f%% to %+.1f%%", len(errs), median, under, over)
	if median > 3 {
		t.Errorf("the median error is %.1f%%", median)
	}
}

func TestRecordedCostsAreWhatIsCounted(t *testing.T) {
	stated, seen := regexp.MustCompile(`"cost": ?([\d.e-]+)`), 0
	for _, r := range recordings(t) {
		match := stated.FindStringSubmatch(r.Response)
		if match == nil || r.Status != http.StatusOK {
			continue
		}
		m, _ := r.replay(t)
		res := generate(t, m, wiretest.Ask(wiretest.User("Go.")))
		if got, known := res.Bill.Cost(nil, res.Usage); !known || got != gjson.Parse(match[1]).Num {
			t.Errorf("%s cost %v, want %s", r.name, got, match[1])
		}
		seen++
	}
	if seen == 0 {
		t.Error("no recording states a cost")
	}
}
