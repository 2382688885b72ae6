package wire_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/openai"
)

func discover(t *testing.T, m model) llm.Info {
	t.Helper()
	if err := m.Discover(t.Context()); err != nil {
		t.Fatal(err)
	}
	return m.Info()
}

func TestTheServedWindowIsDiscoveredOnce(t *testing.T) {
	const plainList = `{"data":[{"id":"m","meta":{"n_ctx_train":131072}}]}`
	for name, test := range map[string]struct {
		pages  map[string]string
		window int // zero if it stays a guess
	}{
		"vLLM":           {map[string]string{"/v1/models": `{"data":[{"id":"other","max_model_len":1},{"id":"m","max_model_len":5000}]}`}, 5000},
		"OpenRouter":     {map[string]string{"/v1/models": `{"data":[{"id":"m","context_length":9000,"top_provider":{"context_length":5000}}]}`}, 5000},
		"Groq":           {map[string]string{"/v1/models": `{"data":[{"id":"m","context_window":5000}]}`}, 5000},
		"llama.cpp":      {map[string]string{"/v1/models": plainList, "/props": `{"default_generation_settings":{"n_ctx":5000}}`}, 5000},
		"Ollama":         {map[string]string{"/v1/models": plainList, "/api/ps": `{"models":[{"name":"m:latest","context_length":5000}]}`}, 5000},
		"Ollama, silent": {map[string]string{"/api/ps": `{"models":[]}`}, 0},
		"LM Studio":      {map[string]string{"/api/v0/models": `{"data":[{"id":"m","max_context_length":9000,"loaded_context_length":5000}]}`}, 5000},
		"nothing":        {nil, 0},
		"nonsense":       {map[string]string{"/v1/models": `{"data":[{"id":"m","max_model_len":-1}]}`, "/props": "<html>"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				if page, ok := test.pages[r.URL.Path]; ok {
					fmt.Fprint(w, page)
				} else {
					http.NotFound(w, r)
				}
			}))
			defer server.Close()
			for _, api := range apis {
				m := connect(t, api, options{name: "m", url: server.URL + "/v1"})
				if info := discover(t, m); info.Assumed != (test.window == 0) || !info.Assumed && info.Window != test.window {
					t.Errorf("%s: got %+v", api, info)
				}
				before := requests.Load()
				if discover(t, m); requests.Load() != before {
					t.Errorf("%s: asked twice", api)
				}
			}
		})
	}
}

func TestOllamaIsAskedToLoadTheModelWhoseWindowIsWanted(t *testing.T) {
	absent := wiretest.Answer{Status: http.StatusNotFound}
	m, script := scripted(t, "chat", absent, absent, wiretest.Answer{Body: `{"models":[]}`}, wiretest.Answer{Body: `{"done":true}`},
		wiretest.Answer{Body: `{"models":[{"name":"m","context_length":32768}]}`})
	info := discover(t, m)
	if load := script.Sent()[3]; info.Window != 32768 || load.URL.Path != "/api/generate" || load.JSON.Raw != `{"model":"m"}` {
		t.Errorf("got %+v after %s %s", info, load.URL, load.JSON)
	}
}

func TestTheServersWordOverridesTheTable(t *testing.T) {
	script := wiretest.Play(wiretest.Answer{Body: `{"data":[{"id":"openai/gpt-5","top_provider":{"context_length":64000,"max_completion_tokens":8000},` +
		`"pricing":{"prompt":"0.000002","completion":"0.000004"}}]}`})
	info := discover(t, connect(t, "chat", options{name: "openai/gpt-5", url: wiretest.BaseURL, client: script.Client()}))
	if info.Window != 64000 || info.MaxInput != 0 || info.MaxOutput != 8000 || *info.Price != (llm.Price{Input: 2, Cached: 2, Output: 4}) {
		t.Errorf("got %+v at %+v", info, info.Price)
	}
}

func TestOnlyAnUnknownWindowIsAskedFor(t *testing.T) {
	setEnvironment(t, "from-env", "")
	script := wiretest.Play(wiretest.Answer{Body: `{"id":"claude-next","max_input_tokens":500000,"max_tokens":32000}`})
	discover(t, connect(t, "chat", options{name: "m", url: wiretest.BaseURL, window: 4000, client: script.Client()}))
	discover(t, connect(t, "responses", options{name: "gpt-next", client: script.Client()}))
	discover(t, connect(t, "anthropic", options{name: "claude-haiku-4-5", client: script.Client()}))
	info := discover(t, connect(t, "anthropic", options{name: "claude-next", client: script.Client()}))
	if sent := script.Sent(); len(sent) != 1 || sent[0].URL.Path != "/v1/models/claude-next" || info.Window != 500000 || info.MaxOutput != 32000 {
		t.Errorf("got %+v after %d requests", info, len(sent))
	}
}

func TestASilentServerDoesNotHoldUpDiscovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if info := discover(t, connect(t, "chat", options{name: "m", url: wiretest.BaseURL, client: &http.Client{Transport: trickle{}}})); !info.Assumed {
			t.Errorf("got %+v", info)
		}
	})
}

func TestACancelledDiscoveryIsLeftToTheNextCaller(t *testing.T) {
	m, _ := scripted(t, "chat", wiretest.Answer{Body: `{"data":[{"id":"m","max_model_len":5000}]}`})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 8 {
		if err := m.Discover(ctx); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
	}
	if info := discover(t, m); info.Window != 5000 {
		t.Errorf("got %+v", info)
	}
}

// loading is a server that answers as down says until it is up.
type loading struct {
	down, up http.RoundTripper
	ready    bool
	attempts int
}

func (l *loading) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Path == "/v1/models" {
		l.attempts++
	}
	if l.ready {
		return l.up.RoundTrip(req)
	}
	return l.down.RoundTrip(req)
}

func TestAFailingServerIsAskedAgainEverMoreRarely(t *testing.T) {
	for name, down := range map[string]http.RoundTripper{
		"503":    wiretest.Play(wiretest.Answer{Status: http.StatusServiceUnavailable}).Client().Transport,
		"silent": trickle{},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := &loading{down: down, up: wiretest.Play(wiretest.Answer{Body: `{"data":[{"id":"m","max_model_len":5000}]}`}).Client().Transport}
			m := connect(t, "chat", options{name: "m", url: wiretest.BaseURL, client: &http.Client{Transport: server}})
			for range 300 {
				discover(t, m)
				time.Sleep(time.Second)
			}
			if server.attempts < 2 || server.attempts > 10 {
				t.Errorf("%s: %d attempts in 300 steps", name, server.attempts)
			}
			server.ready = true
			time.Sleep(5 * time.Minute)
			if info := discover(t, m); info.Window != 5000 || info.Assumed {
				t.Errorf("%s: got %+v", name, info)
			}
		})
	}
}

func TestDiscoveryLooksUpTheNameThatIsSent(t *testing.T) {
	script := wiretest.Play(wiretest.Answer{Body: `{"data":[{"id":"qwen","max_model_len":1},{"id":"prod","max_model_len":5000}]}`})
	m, err := openai.NewWith(openai.Config{Model: "qwen", Deployment: "prod", BaseURL: wiretest.BaseURL, HTTPClient: script.Client()})
	if err != nil {
		t.Fatal(err)
	}
	if info := discover(t, m); info.Window != 5000 || info.Name != "qwen" {
		t.Errorf("got %+v", info)
	}
}

func TestARoutingSuffixDoesNotHideAModelInTheList(t *testing.T) {
	script := wiretest.Play(wiretest.Answer{Body: `{"data":[{"id":"acme/m","context_length":90000}]}`})
	m, err := openai.NewWith(openai.Config{Model: "acme/m:nitro", BaseURL: wiretest.BaseURL, HTTPClient: script.Client()})
	if err != nil {
		t.Fatal(err)
	}
	if info := discover(t, m); info.Window != 90000 {
		t.Errorf("got %+v", info)
	}
}
