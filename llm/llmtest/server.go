package llmtest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/llm"
)

// ServerConfig configures a [Server]. With the zero value, it refuses only what
// is malformed or too large for its model.
type ServerConfig struct {
	// Window replaces the model's window.
	Window int
	// TellWindow states the window in the list of models, as vLLM and Anthropic
	// do. Otherwise a client can learn it only from an overflow.
	TellWindow bool
	// APIKey, if set, is required of every request.
	APIKey string

	// MaxConcurrent is the number of calls at once above which the answer is 429.
	MaxConcurrent int
	// RetryAfter is the wait that such a 429 asks for.
	RetryAfter time.Duration
	// FailEvery fails every nth call that MaxConcurrent lets in, as overloaded.
	FailEvery int

	// Reasoning begins each reply on Responses with a reasoning item, and on
	// Messages with a thinking block. They are valid only after the history that
	// they were made for.
	Reasoning bool

	// NoResponses answers the Responses API with 404, as many gateways do.
	NoResponses bool
	// NoOutputSchema refuses a request that has a schema for the reply.
	NoOutputSchema bool
	// NoTools refuses a request that has tools, as Ollama does for some models.
	NoTools bool
	// TokensPerMinute refuses a request whose prompt and output cap together are larger, as Groq does.
	TokensPerMinute int
}

// Stats count what a [Server] did with the calls that it was sent.
type Stats struct {
	Requests  int // all calls
	Served    int // answered in full
	Overflows int // refused as too large
	Rejected  int // refused as malformed or unauthorised
	Throttled int // answered with 429
	Failed    int // failed otherwise: by FailEvery, the model, or a client that left
	Peak      int // the most calls let in at once

	ReasoningKept    int // reasoning items and thinking blocks that came back valid
	ReasoningDropped int // those dropped without an error, because their history had changed
}

// A Server serves a model on loopback through OpenAI's Chat Completions and
// Responses and Anthropic's Messages, streamed or not. It enforces each API's
// rules and those of [Check], and words its errors as the provider does. On Responses
// and Messages, a reply that may use web search begins with one.
type Server struct {
	// URL is the base URL for all three APIs, with or without "/v1" appended.
	URL string

	model llm.Model
	cfg   ServerConfig
	http  *httptest.Server

	mu       sync.Mutex
	stats    Stats
	running  int
	admitted int
}

// NewServer starts a server. The caller must close it.
func NewServer(model llm.Model, cfg ServerConfig) *Server {
	s := &Server{model: model, cfg: cfg}
	s.http = httptest.NewServer(http.HandlerFunc(s.route))
	s.URL = s.http.URL
	return s
}

// Close cancels the calls in progress and stops the server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

// An api is one wire format, for the length of one exchange.
type api interface {
	// decode fills in the exchange and enforces the API's own rules.
	decode(body []byte) error
	// text streams a piece of the reply.
	text(delta string)
	finish(resp *llm.Response)
	fail(err *llm.Error)
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	x := &exchange{wire: wire{w: w}, header: r.Header, reasons: s.cfg.Reasoning, noOutput: s.cfg.NoOutputSchema}
	switch path := strings.TrimPrefix(r.URL.Path, "/v1"); r.Method + " " + path {
	case "POST /chat/completions":
		s.serve(r, x, &chatAPI{exchange: x})
	case "POST /responses":
		if s.cfg.NoResponses {
			http.NotFound(w, r)
			return
		}
		s.serve(r, x, &responsesAPI{exchange: x})
	case "POST /messages":
		s.serve(r, x, &messagesAPI{exchange: x})
	case "GET /models":
		x.send(http.StatusOK, object{"object": "list", "data": []object{s.listing()}, "has_more": false})
	case "GET /models/" + s.model.Info().Name:
		x.send(http.StatusOK, s.listing())
	default:
		x.send(http.StatusNotFound, object{"error": object{"type": "not_found_error", "message": "Not found"}})
	}
}

func (s *Server) spec() llm.Info {
	spec := s.model.Info()
	spec.Window = cmp.Or(s.cfg.Window, spec.Window)
	return spec
}

func (s *Server) listing() object {
	spec := s.spec()
	model := object{"id": spec.Name, "object": "model", "type": "model"}
	if s.cfg.TellWindow {
		model["max_model_len"], model["max_input_tokens"] = spec.Window, spec.Window
	}
	return model
}

func (s *Server) serve(r *http.Request, x *exchange, api api) {
	resp, err := s.answer(r, x, api)
	s.record(x, err)
	if err != nil {
		api.fail(asProvider(err))
		return
	}
	// A model need not stream.
	if rest := resp.Message.Text[min(x.streamed, len(resp.Message.Text)):]; x.stream && rest != "" {
		api.text(rest)
	}
	api.finish(resp)
}

// answer frees its place before the reply ends, so that a client which keeps to
// MaxConcurrent is never throttled.
func (s *Server) answer(r *http.Request, x *exchange, api api) (*llm.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	if key := s.cfg.APIKey; key != "" && r.Header.Get("Authorization") != "Bearer "+key && r.Header.Get("X-Api-Key") != key {
		return nil, &llm.Error{Kind: llm.ErrAuth, Message: "Incorrect API key provided."}
	}
	serial, err := s.enter()
	if err != nil {
		return nil, err
	}
	defer s.leave()
	if s.cfg.FailEvery > 0 && serial%s.cfg.FailEvery == 0 {
		return nil, &llm.Error{Kind: llm.ErrUnavailable, Message: "Overloaded"}
	}
	x.id = strconv.Itoa(serial)
	if err := api.decode(body); err != nil {
		return nil, err
	}
	return s.generate(r.Context(), x, api)
}

func (s *Server) generate(ctx context.Context, x *exchange, api api) (*llm.Response, error) {
	spec := s.spec()
	prompt, err := admit(&x.req, spec)
	if err != nil {
		return nil, err
	}
	x.prompt = prompt
	if err := s.cfg.checkOffer(x); err != nil {
		return nil, err
	}
	if _, ok := api.(*messagesAPI); ok {
		if err := checkClaudeImages(x.req.Messages); err != nil {
			return nil, err
		}
	}
	resp, err := s.model.Generate(ctx, &x.req, func(delta string) {
		if x.stream {
			x.streamed += len(delta)
			api.text(delta)
		}
	})
	if err != nil || resp.Usage != (llm.Usage{}) {
		return resp, err
	}
	return &llm.Response{Message: resp.Message, Stop: resp.Stop, Usage: count(prompt, resp.Message, spec)}, nil
}

func (s *Server) enter() (serial int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cfg.MaxConcurrent > 0 && s.running >= s.cfg.MaxConcurrent {
		return 0, &llm.Error{Kind: llm.ErrRateLimit, Message: "Too many concurrent requests.", RetryAfter: s.cfg.RetryAfter}
	}
	s.running++
	s.admitted++
	s.stats.Peak = max(s.stats.Peak, s.running)
	return s.admitted, nil
}

func (s *Server) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running--
}

func (s *Server) record(x *exchange, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.Requests++
	switch {
	case err == nil:
		s.stats.Served++
		s.stats.ReasoningKept += x.kept
		s.stats.ReasoningDropped += x.dropped
	case errors.Is(err, llm.ErrOverflow):
		s.stats.Overflows++
	case errors.Is(err, llm.ErrRejected), errors.Is(err, llm.ErrAuth):
		s.stats.Rejected++
	case errors.Is(err, llm.ErrRateLimit):
		s.stats.Throttled++
	default:
		s.stats.Failed++
	}
}

// asProvider returns a copy of the [llm.Error] in err, or makes one of its kind.
func asProvider(err error) *llm.Error {
	if e, ok := errors.AsType[*llm.Error](err); ok {
		c := *e
		c.Message = cmp.Or(c.Message, c.Kind.Error())
		return &c
	}
	for kind := range openAIErrors {
		if errors.Is(err, kind) {
			return &llm.Error{Kind: kind, Message: err.Error()}
		}
	}
	return &llm.Error{Kind: llm.ErrUnavailable, Status: http.StatusInternalServerError, Message: err.Error()}
}
