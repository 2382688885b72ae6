package wire_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
)

// The tests of this package hold all three APIs to one behaviour, through the adapters.
var apis = []string{"chat", "responses", "anthropic"}

type model interface {
	llm.Model
	llm.Discoverer
}

// options are the settings that both adapters have.
type options struct {
	name, url, key string
	headers        map[string]llm.Secret
	client         *http.Client
	window         int
	stall          time.Duration
}

func build(api string, o options) (model, error) {
	if api == "anthropic" {
		return anthropic.NewWith(anthropic.Config{
			Model: o.name, BaseURL: o.url, APIKey: llm.NewSecret(o.key), Headers: o.headers,
			HTTPClient: o.client, Window: o.window, StallTimeout: o.stall,
		})
	}
	return openai.NewWith(openai.Config{
		Model: o.name, BaseURL: o.url, APIKey: llm.NewSecret(o.key), Headers: o.headers, API: openai.API(api),
		HTTPClient: o.client, Window: o.window, StallTimeout: o.stall,
	})
}

func connect(tb testing.TB, api string, o options) model {
	tb.Helper()
	m, err := build(api, o)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func scripted(tb testing.TB, api string, answers ...wiretest.Answer) (model, *wiretest.Script) {
	tb.Helper()
	script := wiretest.Play(answers...)
	return connect(tb, api, options{name: "m", url: wiretest.BaseURL, client: script.Client()}), script
}

// served connects each API's usual model to a strict server.
func served(t *testing.T, api string, script llm.Model, cfg llmtest.ServerConfig) (model, *llmtest.Server) {
	t.Helper()
	server := llmtest.NewServer(script, cfg)
	t.Cleanup(server.Close)
	name := "gpt-5.6-terra"
	if api == "anthropic" {
		name = "claude-opus-5-6"
	}
	return connect(t, api, options{name: name, url: server.URL + "/v1", key: cfg.APIKey}), server
}

func eachAPI(t *testing.T, test func(t *testing.T, api string)) {
	t.Helper()
	for _, api := range apis {
		t.Run(api, func(t *testing.T) { test(t, api) })
	}
}

func generate(t *testing.T, m llm.Model, req *llm.Request) *llm.Response {
	t.Helper()
	var streamed strings.Builder
	res, err := m.Generate(t.Context(), req, func(text string) { streamed.WriteString(text) })
	if err != nil {
		t.Fatal(err)
	}
	if streamed.String() != res.Message.Text {
		t.Fatalf("streamed %q, returned %q", streamed.String(), res.Message.Text)
	}
	return res
}

func failure(t *testing.T, m llm.Model, kind error) *llm.Error {
	t.Helper()
	_, err := m.Generate(t.Context(), wiretest.Ask(wiretest.User("Go.")), nil)
	e, ok := errors.AsType[*llm.Error](err)
	if !ok || !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v", err, kind)
	}
	return e
}

// step adds the model's reply and the results of its calls to req.
func step(t *testing.T, m llm.Model, req *llm.Request) {
	t.Helper()
	reply := generate(t, m, req).Message
	req.Messages = append(req.Messages, reply)
	for _, call := range reply.Calls {
		req.Messages = append(req.Messages, wiretest.Result(call.ID))
	}
}

func reader() *llmtest.Model {
	return llmtest.Respond(func(context.Context, *llm.Request) llmtest.Reply {
		return llmtest.Reply{Text: "Let me look.", Calls: wiretest.Calling("", "").Calls}
	})
}

func TestAConversationArrivesAsItWasSent(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		usage := llm.Usage{Input: 900, Cached: 500, CacheWrite: 300, Output: 40}
		calls := []llm.ToolCall{{ID: "c1", Name: "read", Arguments: `{"path":"naïve \"b\".go"}`}, {ID: "c2", Name: "read", Arguments: `{}`}}
		script := llmtest.New(llmtest.Reply{Text: "Two files, 两个.", Calls: calls, Usage: usage}, llmtest.Say("Done."))
		m, server := served(t, api, script, llmtest.ServerConfig{APIKey: "sk-test", Reasoning: true})

		req := wiretest.Ask(wiretest.System("Be brief."), wiretest.User("Review <a> & \"b\"\n\x00."), wiretest.User("A note."))
		req.Stable = 2
		res := generate(t, m, req)
		if res.Message.Text != "Two files, 两个." || !slices.Equal(res.Message.Calls, calls) || res.Usage != usage || res.Stop != llm.StopEnd {
			t.Fatalf("got %+v, %+v, %s", res.Message, res.Usage, res.Stop)
		}
		req.Messages = append(req.Messages, res.Message, wiretest.Result("c1"), wiretest.Result("c2"), wiretest.User("Sum up."))
		req.TextOnly = true
		generate(t, m, req)

		got := script.Requests()[1]
		if !got.TextOnly || got.MaxOutput != req.MaxOutput || len(got.Tools) != 1 || !bytes.Equal(got.Tools[0].Schema, req.Tools[0].Schema) {
			t.Errorf("the server read %+v", got)
		}
		if len(got.Messages) != len(req.Messages) {
			t.Fatalf("the server read %d messages of %d", len(got.Messages), len(req.Messages))
		}
		for i, sent := range req.Messages {
			want := sent.Clone()
			if want.State = nil; !reflect.DeepEqual(got.Messages[i].Clone(), want) {
				t.Errorf("message %d is %+v, want %+v", i, got.Messages[i], want)
			}
		}
		if stats := server.Stats(); stats.Requests != 2 || (api != "chat" && stats.ReasoningKept != 1) {
			t.Errorf("%+v", stats)
		}
	})
}

func TestImagesReachTheModelFromTasksAndResults(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	images := []llm.Image{{MediaType: "image/png", Data: picture.Bytes()}}
	eachAPI(t, func(t *testing.T, api string) {
		script := llmtest.New(llmtest.Say("Grey."))
		m, _ := served(t, api, script, llmtest.ServerConfig{})
		req := wiretest.Ask(
			&llm.Message{Role: llm.User, Images: images}, wiretest.Calling("a", "b", "c"),
			&llm.Message{Role: llm.Tool, CallID: "a", Images: images}, wiretest.Result("b"),
			&llm.Message{Role: llm.Tool, CallID: "c", Text: "A chart.", Images: images},
		)
		req.Stable = 1
		generate(t, m, req)
		var got []llm.Image
		for _, message := range script.Requests()[0].Messages {
			got = append(got, message.Images...)
		}
		if !reflect.DeepEqual(got, slices.Repeat(images, 3)) {
			t.Errorf("the model saw %v", got)
		}
	})
}

func TestAnotherModelsHistoryIsMadeAcceptable(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		m, _ := served(t, api, llmtest.New(llmtest.Say("Fine.")), llmtest.ServerConfig{Reasoning: true})
		long := "functions.read:" + strings.Repeat("0", 80)
		foreign := wiretest.Calling(long, "call_0")
		foreign.Calls[1].Name = "multi_tool_use.parallel"
		foreign.State = &llm.State{Origin: "elsewhere", Data: []byte(`[{"reasoning":{"type":"alien"}},{"call":true},{"call":true}]`)}
		generate(t, m, wiretest.Ask(
			wiretest.User("Go."), foreign, wiretest.Result(long), &llm.Message{Role: llm.Tool, CallID: "call_0", IsError: true},
			wiretest.Calling("call_0"), wiretest.Result("call_0"), &llm.Message{Role: llm.Assistant}, wiretest.User(" "),
		))
	})
}

func TestTheModelCanChangeAtEveryStep(t *testing.T) {
	script, req := reader(), wiretest.Ask(wiretest.System("Be brief."), wiretest.User("Go."))
	for _, api := range slices.Repeat(apis, 3) {
		m, server := served(t, api, script, llmtest.ServerConfig{Reasoning: true})
		step(t, m, req)
		if stats := server.Stats(); stats.Rejected != 0 {
			t.Fatalf("%s: %+v", api, stats)
		}
	}
}

func TestReasoningIsKeptBetweenEditsAndShedAfterOne(t *testing.T) {
	for _, api := range apis[1:] {
		t.Run(api, func(t *testing.T) {
			m, server := served(t, api, reader(), llmtest.ServerConfig{Reasoning: true})
			req := wiretest.Ask(wiretest.System("Be brief."), wiretest.User("Go."))
			req.Stable = 2
			for range 3 {
				step(t, m, req)
			}
			req.Messages = slices.Replace(req.Messages, 2, 5, wiretest.User("A summary."))
			req.Edited = len(req.Messages)
			for range 3 {
				step(t, m, req)
			}
			if stats := server.Stats(); stats.Rejected != 0 || stats.ReasoningKept != 2*(0+1+2) {
				t.Errorf("%+v", stats)
			}
		})
	}
}

func TestAnUnannouncedEditCostsOneRefusal(t *testing.T) {
	m, server := served(t, "anthropic", reader(), llmtest.ServerConfig{Reasoning: true})
	req := wiretest.Ask(wiretest.System("Be brief."), wiretest.User("Go."))
	step(t, m, req)
	req.Messages[0] = wiretest.System("Be thorough.")
	for range 3 {
		step(t, m, req)
	}
	if stats := server.Stats(); stats.Rejected != 1 || stats.ReasoningKept != 0+1+2 {
		t.Errorf("%+v", stats)
	}
}

func TestReasoningIsKeptOrDroppedWithWhatItLedTo(t *testing.T) {
	edits := map[string]struct {
		edit func(*llm.Message)
		kept int
	}{
		"text clipped":  {func(m *llm.Message) { m.Text = "Let…" }, 1},
		"text removed":  {func(m *llm.Message) { m.Text = "" }, 0},
		"call removed":  {func(m *llm.Message) { m.Calls = m.Calls[:1] }, 0},
		"all removed":   {func(m *llm.Message) { m.Text, m.Calls = "", nil }, 0},
		"state removed": {func(m *llm.Message) { m.State = nil }, 0},
		"state damaged": {func(m *llm.Message) { m.State = &llm.State{Origin: m.State.Origin, Data: []byte(`[{"to":99},{`)} }, 0},
	}
	for name, test := range edits {
		for _, api := range apis[1:] {
			t.Run(name+"/"+api, func(t *testing.T) {
				m, server := served(t, api, reader(), llmtest.ServerConfig{Reasoning: true})
				reply := generate(t, m, wiretest.Ask(wiretest.User("Go."))).Message.Clone()
				test.edit(reply)
				req := wiretest.Ask(wiretest.User("Go."), reply)
				for _, call := range reply.Calls {
					req.Messages = append(req.Messages, wiretest.Result(call.ID))
				}
				req.Messages = append(req.Messages, wiretest.User("And?"))
				generate(t, m, req)
				if stats := server.Stats(); stats.Rejected != 0 || stats.ReasoningKept != test.kept {
					t.Errorf("%+v", stats)
				}
			})
		}
	}
}

func TestACallCutOffByTheCapIsReturnedAsItCame(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		for _, arguments := range []string{`{"path":"a`, ""} {
			calls := []llm.ToolCall{{ID: "a", Name: "read", Arguments: `{}`}, {ID: "b", Name: "read", Arguments: arguments}}
			m, _ := served(t, api, llmtest.New(llmtest.Reply{Calls: calls, Stop: llm.StopLength}), llmtest.ServerConfig{})
			if res := generate(t, m, wiretest.Ask(wiretest.User("Go."))); res.Stop != llm.StopLength || !slices.Equal(res.Message.Calls, calls) {
				t.Errorf("got %s with %v", res.Stop, res.Message.Calls)
			}
		}
	})
}

func TestARefusalIsAReply(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		m, _ := served(t, api, llmtest.New(llmtest.Reply{Text: "No.", Stop: llm.StopRefusal}), llmtest.ServerConfig{})
		if res := generate(t, m, wiretest.Ask(wiretest.User("Go."))); res.Stop != llm.StopRefusal {
			t.Errorf("got %s", res.Stop)
		}
	})
}

func TestErrorsKeepTheirKindAndAreNotRetried(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		for _, kind := range []error{llm.ErrOverflow, llm.ErrRateLimit, llm.ErrUnavailable, llm.ErrQuota, llm.ErrAuth, llm.ErrRejected} {
			for _, before := range []string{"", "Half a "} {
				m, server := served(t, api, llmtest.New(llmtest.Reply{Text: before, Err: &llm.Error{Kind: kind}}), llmtest.ServerConfig{})
				if kind == llm.ErrOverflow && api == "anthropic" { //nolint:errorlint // The kind itself.
					m, server = served(t, api, llmtest.New(), llmtest.ServerConfig{Window: 100})
				}
				_ = failure(t, m, kind)
				if n := server.Stats().Requests; n != 1 {
					t.Errorf("%v took %d requests", kind, n)
				}
			}
		}
	})
}

func TestOneRequestServesManyCallsAtOnce(t *testing.T) {
	req := wiretest.Ask(wiretest.System("Be brief."), wiretest.User("Go."), wiretest.Calling("a"), wiretest.Result("a"))
	var wg sync.WaitGroup
	for _, api := range apis {
		m, _ := served(t, api, reader(), llmtest.ServerConfig{})
		for range 8 {
			wg.Go(func() {
				if err := m.Discover(t.Context()); err != nil {
					t.Error(err)
				}
				if _, err := m.Generate(t.Context(), req, nil); err != nil {
					t.Error(err)
				}
			})
		}
	}
	wg.Wait()
}

func TestABrokenSchemaIsRefusedBeforeSending(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		m, script := scripted(t, api, wiretest.Answer{})
		req := wiretest.Ask(wiretest.User("Go."))
		req.Tools[0].Schema = []byte(`{"type":`)
		_, err := m.Generate(t.Context(), req, nil)
		if !errors.Is(err, llm.ErrRejected) || !strings.Contains(err.Error(), `"read"`) || len(script.Sent()) != 0 {
			t.Errorf("got %v after %d requests", err, len(script.Sent()))
		}
	})
}
