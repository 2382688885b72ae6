package wire_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/llmtest"
)

// A sample is a reply in one API: its opening, an event with some text, and its end.
type sample struct{ open, text, end string }

var samples = map[string]sample{
	"chat": {
		wiretest.Stream(`{"choices":[{"delta":{"role":"assistant","reasoning_content":"Hm."}}],"error":null}`).Body,
		wiretest.Stream(`{"choices":[{"delta":{"content":"%s"}}]}`).Body,
		wiretest.Stream(`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"read","arguments":"{}"}}]},"finish_reason":"tool_calls"}]}`, `[DONE]`).Body,
	},
	"responses": {
		wiretest.Stream(`{"type":"response.output_item.done","item":{"type":"reasoning","id":"rs_1","encrypted_content":"x"}}`).Body,
		wiretest.Stream(`{"type":"response.output_text.delta","delta":"%s"}`).Body,
		wiretest.Stream(`{"type":"response.output_item.done","item":{"type":"message","id":"msg_1","phase":"commentary"}}`,
			`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"a","name":"read","arguments":"{}"}}`,
			`{"type":"response.completed","response":{"error":null,"usage":{"input_tokens":9}}}`).Body,
	},
	"anthropic": {
		wiretest.Stream(`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","signature":"x"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"text"}}`).Body,
		wiretest.Stream(`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"%s"}}`).Body,
		wiretest.Stream(`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"read","input":{}}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`).Body,
	},
}

func (s sample) start() string { return s.open + fmt.Sprintf(s.text, "Hi.") }

func (s sample) whole() wiretest.Answer { return wiretest.Answer{Body: s.start() + s.end} }

func TestAStreamThatEndsEarlyIsNeverAReply(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		body := samples[api].whole().Body
		for cut := range len(body) {
			for _, rest := range []io.Reader{nil, iotest.ErrReader(io.ErrUnexpectedEOF)} {
				m, _ := scripted(t, api, wiretest.Answer{Body: body[:cut], Rest: rest})
				res, err := m.Generate(t.Context(), wiretest.Ask(wiretest.User("Go.")), nil)
				if err == nil && (res.Message.Text != "Hi." || len(res.Message.Calls) != 1) || err != nil && !errors.Is(err, llm.ErrUnavailable) {
					t.Fatalf("cut after %q: got %+v, %v", body[:cut], res, err)
				}
			}
		}
	})
}

func TestAStreamMayBeFramedLoosely(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		body := samples[api].whole().Body
		for _, loose := range []string{
			"\n: waiting\n\n" + body, strings.TrimSpace(body), strings.ReplaceAll(body, "\n", "\r\n"), strings.ReplaceAll(body, "data: ", "data:"),
		} {
			m, _ := scripted(t, api, wiretest.Answer{Rest: iotest.OneByteReader(strings.NewReader(loose))})
			if res := generate(t, m, wiretest.Ask(wiretest.User("Go."))); res.Message.Text != "Hi." || len(res.Message.Calls) != 1 {
				t.Errorf("got %+v from %q", res.Message, loose)
			}
		}
	})
}

// A trickle is a transport that sends a piece a minute, and then falls silent.
type trickle []string

func (pieces trickle) RoundTrip(req *http.Request) (*http.Response, error) {
	if len(pieces) == 0 {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	r, w := io.Pipe()
	context.AfterFunc(req.Context(), func() { w.CloseWithError(req.Context().Err()) })
	go func() {
		for _, piece := range pieces {
			select {
			case <-time.After(time.Minute):
				_, _ = io.WriteString(w, piece)
			case <-req.Context().Done():
			}
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: r}, nil
}

func TestAByteOrderMarkLosesNoPartOfAReply(t *testing.T) {
	const text = `{"choices":[{"delta":{"content":"Hi."},"finish_reason":"stop"}]}`
	for _, body := range []string{text, wiretest.Stream(text, "[DONE]").Body} {
		m, _ := scripted(t, "chat", wiretest.Answer{Body: "\uFEFF" + body})
		if res := generate(t, m, wiretest.Ask(wiretest.User("Go."))); res.Message.Text != "Hi." {
			t.Errorf("%q gave %q", body, res.Message.Text)
		}
	}
}

func TestSilenceIsAStallAndSlownessIsNot(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		synctest.Test(t, func(t *testing.T) {
			s := samples[api]
			from := func(pieces ...string) model {
				return connect(t, api, options{name: "m", url: wiretest.BaseURL, stall: 90 * time.Second, client: &http.Client{Transport: trickle(pieces)}})
			}
			for _, m := range []model{from(), from(s.start())} {
				if e := failure(t, m, llm.ErrUnavailable); !strings.Contains(e.Message, "nothing for 1m30s") {
					t.Errorf("got %v", e)
				}
			}
			slowReader := func(string) { time.Sleep(time.Hour) }
			if _, err := from(s.start(), ": alive\n\n", ": alive\n\n", s.end).Generate(t.Context(), wiretest.Ask(wiretest.User("Go.")), slowReader); err != nil {
				t.Error(err)
			}

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if _, err := from(s.start()).Generate(ctx, wiretest.Ask(wiretest.User("Go.")), func(string) { cancel() }); !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled call returned %v", err)
			}
		})
	})
}

// endless repeats its text.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestAServerCannotSendWithoutEnd(t *testing.T) {
	filler := strings.Repeat("x", 64<<10)
	eachAPI(t, func(t *testing.T, api string) {
		s := samples[api]
		part, _, _ := strings.Cut(s.open, "\n")
		if api == "chat" {
			part = `data: {"choices":[{"delta":{"tool_calls":[{"function":{"name":"read","arguments":"{}"}}]}}]}`
		}
		for name, test := range map[string]struct{ start, repeated, words string }{
			"one line":    {"data: ", filler, "16 MiB in one piece"},
			"one event":   {"", "data: " + filler + "\n", "16 MiB in one piece"},
			"whole reply": {`{"a":"`, filler, "16 MiB in one piece"},
			"text":        {s.open, fmt.Sprintf(s.text, filler), "larger than 16 MiB"},
			"parts":       {"", part + "\n\n", "more than 4096"},
		} {
			m, _ := scripted(t, api, wiretest.Answer{Body: test.start, Rest: &endless{text: test.repeated}})
			if e := failure(t, m, llm.ErrRejected); !strings.Contains(e.Message, test.words) {
				t.Errorf("%s: got %v", name, e)
			}
		}
	})
}

func TestEveryAgentKeepsItsConnection(t *testing.T) {
	const agents = 16
	var connections atomic.Int32
	var together sync.WaitGroup
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		together.Done()
		together.Wait()
		fmt.Fprint(w, samples["chat"].whole().Body)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	m := connect(t, "chat", options{name: "m", url: server.URL})
	for range 3 {
		together.Add(agents)
		var wg sync.WaitGroup
		for range agents {
			wg.Go(func() {
				if _, err := m.Generate(t.Context(), wiretest.Ask(wiretest.User("Go.")), nil); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
	}
	if n := connections.Load(); n != agents {
		t.Errorf("%d agents opened %d connections", agents, n)
	}
}

func TestAKeptConnectionThatDiedIsReplacedOnce(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if n := requests.Add(1); n != 1 && n != 3 {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, samples["chat"].whole().Body)
	}))
	defer server.Close()
	m := connect(t, "chat", options{name: "m", url: server.URL})
	generate(t, m, wiretest.Ask(wiretest.User("Go.")))
	generate(t, m, wiretest.Ask(wiretest.User("Go.")))
	if _ = failure(t, m, llm.ErrUnavailable); requests.Load() != 5 {
		t.Errorf("three calls took %d requests", requests.Load())
	}
}

// FuzzReply checks that whatever a server sends ends in an error or in a reply
// that keeps the contract and can be sent back.
func FuzzReply(f *testing.F) {
	for i, api := range apis {
		f.Add(uint8(i), samples[api].whole().Body)
	}
	f.Add(uint8(0), `{"choices":[{"message":{"content":[{"text":"a"}],"reasoning_details":[{"type":"reasoning.text","text":"b"}],`+
		`"tool_calls":[{"function":{"name":"f"},"extra_content":{}},{"id":"a","function":{"name":"g","arguments":{}}}]},"finish_reason":"length"}],"usage":{"prompt_tokens":3}}`)
	f.Add(uint8(1), `{"status":"completed","output":[{"type":"reasoning","summary":[],"content":[{}]},{"type":"message","content":[{"text":"a"}]},{"type":"message","content":[{"refusal":"b"}]}]}`)
	f.Add(uint8(2), `{"content":[{"type":"redacted_thinking","data":"x"},{"type":"text","text":" "},{"type":"text","text":"a"}],"stop_reason":"end_turn"}`)
	f.Fuzz(func(t *testing.T, which uint8, body string) {
		m, script := scripted(t, apis[int(which)%len(apis)], wiretest.Answer{Body: body})
		req := wiretest.Ask(wiretest.User("Go."))
		var streamed strings.Builder
		res, err := m.Generate(t.Context(), req, func(text string) { streamed.WriteString(text) })
		if err != nil {
			if e, ok := errors.AsType[*llm.Error](err); !ok || e.Kind == nil {
				t.Fatalf("got %#v", err)
			}
			return
		}
		u := res.Usage
		if res.Message.Text != streamed.String() || !utf8.ValidString(res.Message.Text) || res.Stop == "" ||
			min(u.Cached, u.CacheWrite, u.Output, u.Input-u.Cached-u.CacheWrite) < 0 {
			t.Fatalf("got %+v, %+v", res, res.Message)
		}
		if _, err := json.Marshal(res.Message); err != nil {
			t.Fatal(err)
		}
		req.Messages = append(req.Messages, res.Message)
		for i, call := range res.Message.Calls {
			res.Message.Calls[i].Arguments = "{}"
			req.Messages = append(req.Messages, wiretest.Result(call.ID))
		}
		req.Messages = append(req.Messages, wiretest.User("And?"))
		if err := llmtest.Check(req); err != nil {
			t.Fatal(err)
		}
		if generate(t, m, req); !json.Valid([]byte(script.Last().Raw)) {
			t.Fatalf("sent back %s", script.Last().Raw)
		}
	})
}
