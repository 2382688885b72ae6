package llmtest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, model llm.Model, cfg llmtest.ServerConfig) *llmtest.Server {
	server := llmtest.NewServer(model, cfg)
	t.Cleanup(server.Close)
	return server
}

// eachAPI runs a test with the adapter of each API, and so with the vendors' own parsers.
func eachAPI(t *testing.T, test func(t *testing.T, api string, dial func(*llmtest.Server) llm.Model)) {
	for _, api := range []string{"chat", "responses", "messages"} {
		t.Run(api, func(t *testing.T) {
			test(t, api, func(server *llmtest.Server) (model llm.Model) {
				var err error
				if key := llm.NewSecret("key"); api == "messages" {
					model, err = anthropic.NewWith(anthropic.Config{Model: "scripted", BaseURL: server.URL, APIKey: key})
				} else {
					model, err = openai.NewWith(openai.Config{Model: "scripted", BaseURL: server.URL + "/v1", APIKey: key, API: openai.API(api)})
				}
				must(t, err)
				return model
			})
		})
	}
}

func TestConversationCrossesTheWire(t *testing.T) {
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	eachAPI(t, func(t *testing.T, api string, dial func(*llmtest.Server) llm.Model) {
		replies := []llmtest.Reply{
			{Text: "Let me look, 日本語.", Calls: []llm.ToolCall{{ID: "a", Name: "grep", Arguments: `{"for":"é🙂"}`}, {ID: "b", Name: "grep", Arguments: `{}`}}},
			{Calls: []llm.ToolCall{{ID: "c", Name: "grep", Arguments: `{}`}}},
			{Text: "It was the", Stop: llm.StopLength},
		}
		for i := range replies {
			replies[i].Usage = llm.Usage{Input: 1000, Cached: 600, CacheWrite: 100, Output: 20 + i}
		}
		script := llmtest.New(replies...)
		server := serve(t, script, llmtest.ServerConfig{Reasoning: true, APIKey: "key"})
		model := dial(server)
		task := user("Why?")
		task.Images = []llm.Image{{MediaType: "image/png", Data: picture.Bytes()}}
		req := &llm.Request{
			Messages: []*llm.Message{{Role: llm.System, Text: "Be brief."}, task},
			Tools:    []*llm.ToolSpec{tool("grep", `{"type":"object"}`)}, MaxOutput: 100, Stable: 2,
		}
		for _, want := range replies {
			var streamed strings.Builder
			resp, err := model.Generate(t.Context(), req, func(text string) { streamed.WriteString(text) })
			must(t, err)
			if resp.Message.Text != want.Text || streamed.String() != want.Text || !slices.Equal(resp.Message.Calls, want.Calls) ||
				resp.Usage != want.Usage || (resp.Stop == llm.StopLength) != (want.Stop == llm.StopLength) {
				t.Fatalf("got %+v with %+v, want %+v", resp, resp.Message, want)
			}
			if len(want.Calls) > 0 {
				req.Messages = append(req.Messages, resp.Message)
			}
			for _, call := range want.Calls {
				req.Messages = append(req.Messages, result(call.ID))
			}
		}

		seen := script.Requests()[2]
		if got, want := llmtest.Text(seen), llmtest.Text(req); got != want || seen.MaxOutput != 100 || len(seen.Tools) != 1 {
			t.Errorf("the model saw\n%swant\n%s", got, want)
		}
		if !slices.ContainsFunc(seen.Messages, func(m *llm.Message) bool { return len(m.Images) == 1 && bytes.Equal(m.Images[0].Data, picture.Bytes()) }) {
			t.Error("the image was lost")
		}
		want := llmtest.Stats{Requests: 3, Served: 3, Peak: 1, ReasoningKept: 3}
		if api == "chat" {
			want.ReasoningKept = 0
		}
		if got := server.Stats(); got != want {
			t.Errorf("Stats = %+v, want %+v", got, want)
		}
	})
}

func TestErrorsKeepTheirKind(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string, dial func(*llmtest.Server) llm.Model) {
		for _, kind := range []error{llm.ErrOverflow, llm.ErrRateLimit, llm.ErrUnavailable, llm.ErrQuota, llm.ErrAuth, llm.ErrRejected} {
			for _, text := range []string{"", "inside a stream"} {
				model := dial(serve(t, always(llmtest.Reply{Text: text, Err: kind}), llmtest.ServerConfig{}))
				if _, err := model.Generate(t.Context(), request(user("hi")), nil); !errors.Is(err, kind) {
					t.Errorf("%q after the text %q arrived as: %v", kind, text, err)
				}
			}
		}

		_, err := dial(serve(t, llmtest.New(), llmtest.ServerConfig{APIKey: "another"})).Generate(t.Context(), request(user("hi")), nil)
		if !errors.Is(err, llm.ErrAuth) {
			t.Errorf("with a wrong key: %v", err)
		}

		model := dial(serve(t, llmtest.New(), llmtest.ServerConfig{Window: 100}))
		_, err = model.Generate(t.Context(), request(user(strings.Repeat("word ", 200))), nil)
		e, ok := errors.AsType[*llm.Error](err)
		if !ok || !errors.Is(e, llm.ErrOverflow) || (max(e.Window, e.MaxInput) == 100) != (api != "responses") {
			t.Errorf("an overflow arrived as %#v", err)
		}
	})
}

func TestWindowIsToldOnlyIfAsked(t *testing.T) {
	eachAPI(t, func(t *testing.T, _ string, dial func(*llmtest.Server) llm.Model) {
		for _, tell := range []bool{false, true} {
			model := dial(serve(t, llmtest.New(), llmtest.ServerConfig{Window: 5000, TellWindow: tell}))
			if info, err := llm.NewClient(llm.ClientConfig{}).Info(t.Context(), model); err != nil || (info.Window == 5000) != tell {
				t.Errorf("TellWindow %v: %+v, %v", tell, info, err)
			}
		}
	})
}

func TestThrottlingAndClose(t *testing.T) {
	eachAPI(t, func(t *testing.T, _ string, dial func(*llmtest.Server) llm.Model) {
		entered := make(chan struct{})
		server := serve(t, llmtest.Respond(func(ctx context.Context, _ *llm.Request) llmtest.Reply {
			close(entered)
			<-ctx.Done()
			return llmtest.Say("too late")
		}), llmtest.ServerConfig{MaxConcurrent: 1, RetryAfter: 3 * time.Second})
		model, hung := dial(server), make(chan error)
		go func() {
			_, err := model.Generate(t.Context(), request(user("first")), nil)
			hung <- err
		}()
		<-entered
		_, err := model.Generate(t.Context(), request(user("second")), nil)
		if e, ok := errors.AsType[*llm.Error](err); !ok || !errors.Is(e, llm.ErrRateLimit) || e.RetryAfter != 3*time.Second {
			t.Errorf("one call too many: %#v", err)
		}
		server.Close()
		if err := <-hung; !errors.Is(err, llm.ErrUnavailable) {
			t.Errorf("the call that Close ended: %v", err)
		}
	})
}

func TestClientGetsACrowdThrough(t *testing.T) {
	eachAPI(t, func(t *testing.T, _ string, dial func(*llmtest.Server) llm.Model) {
		server := serve(t, always(llmtest.Say("ok")), llmtest.ServerConfig{MaxConcurrent: 2, FailEvery: 10})
		model, client := dial(server), llm.NewClient(llm.ClientConfig{Backoff: time.Millisecond})
		var wg sync.WaitGroup
		for i := range 100 {
			wg.Go(func() {
				if _, err := client.Generate(t.Context(), model, request(user(fmt.Sprint(i))), llm.CallOptions{}); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		if stats := server.Stats(); stats.Served != 100 || stats.Failed != 11 || stats.Peak > 2 {
			t.Errorf("Stats = %+v", stats)
		}
	})
}
