package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
)

const (
	discoveryTime = 3 * time.Second

	// ollamaLoadTime bounds a wait that the first call would have had anyway.
	ollamaLoadTime = 2 * time.Minute
	// ollamaWindow is the least that Ollama serves by default.
	ollamaWindow = 4096
)

// limits are facts that override the model table. Zero values override nothing.
type limits struct {
	window, maxOutput int
	price             *llm.Price
}

func (l limits) apply(info *llm.Info) {
	if l.window > 0 {
		if l.window > info.Window || l.window <= info.MaxInput {
			info.MaxInput = 0
		}
		info.Window, info.Assumed = l.window, false
		info.MaxOutput = min(info.MaxOutput, l.window)
	}
	info.MaxOutput = cmp.Or(l.maxOutput, info.MaxOutput)
	info.Price = cmp.Or(l.price, info.Price)
}

// Discover implements [llm.Discoverer]. It fails only when ctx ends, and then
// leaves the asking to the next caller.
func (m *Model) Discover(ctx context.Context) error {
	if m.spec.Window > 0 {
		return nil
	}
	select {
	case _, open := <-m.undiscovered:
		if !open {
			return nil
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	found, assumed := m.probe(ctx)
	if err := ctx.Err(); err != nil {
		m.undiscovered <- struct{}{}
		return err
	}
	m.update(func(info *llm.Info) {
		found.apply(info)
		info.Assumed = info.Assumed || assumed
		limits{0, m.spec.MaxOutput, m.spec.Price}.apply(info)
	})
	close(m.undiscovered)
	return nil
}

// probe tries each place where a known server states the window that it serves.
func (m *Model) probe(parent context.Context) (found limits, assumed bool) {
	ctx, cancel := context.WithTimeout(parent, discoveryTime)
	defer cancel()
	if m.spec.Endpoint.Vendor {
		return listed(document(m.spec.SDK.Send(ctx, http.MethodGet, "models/"+url.PathEscape(m.spec.Name), nil))), false
	}

	models := document(m.spec.SDK.Send(ctx, http.MethodGet, "models", nil))
	if found = listed(m.entry(cmp.Or(models.Get("data").Raw, models.Raw), "id")); found.window > 0 {
		return found, false
	}
	// llama.cpp states the window of one slot.
	props := m.ask(ctx, "props?model="+url.QueryEscape(m.spec.Name), nil)
	if found.window = Count(props.Get("default_generation_settings.n_ctx")); found.window > 0 {
		return found, false
	}
	if loaded := m.ask(ctx, "api/ps", nil).Get("models"); loaded.IsArray() {
		window := m.ollamaWindow(parent, loaded)
		return limits{window: cmp.Or(window, ollamaWindow)}, window == 0
	}
	// LM Studio
	found.window = Count(m.entry(m.ask(ctx, "api/v0/models", nil).Get("data").Raw, "id").Get("loaded_context_length"))
	return found, false
}

// ollamaWindow loads the model if need be, since Ollama settles its window only then.
func (m *Model) ollamaWindow(ctx context.Context, loaded gjson.Result) int {
	if !m.entry(loaded.Raw, "name").Exists() {
		ctx, cancel := context.WithTimeout(ctx, ollamaLoadTime)
		defer cancel()
		m.ask(ctx, "api/generate", JSON(map[string]string{"model": m.spec.Name}))
		loaded = m.ask(ctx, "api/ps", nil).Get("models")
	}
	return Count(m.entry(loaded.Raw, "name").Get("context_length"))
}

// listed reads a model's entry as vLLM, OpenRouter, Groq, Mistral or Anthropic writes it.
func listed(entry gjson.Result) limits {
	least := func(paths ...string) (n int) {
		for _, path := range paths {
			if stated := Count(entry.Get(path)); stated > 0 && (n == 0 || stated < n) {
				n = stated
			}
		}
		return n
	}
	found := limits{
		window:    least("max_model_len", "context_length", "top_provider.context_length", "context_window", "max_context_length", "max_input_tokens"),
		maxOutput: least("top_provider.max_completion_tokens", "max_completion_tokens", "max_tokens"),
	}
	perMillion := func(name string) float64 { return entry.Get("pricing."+name).Float() * 1e6 }
	if input, output := perMillion("prompt"), perMillion("completion"); input > 0 && output > 0 && entry.Get("top_provider").Exists() {
		found.price = &llm.Price{
			Input: input, Output: output,
			Cached: cmp.Or(perMillion("input_cache_read"), input), CacheWrite: perMillion("input_cache_write"),
		}
	}
	return found
}

// entry returns the element of a JSON list whose field names the model.
func (m *Model) entry(list, field string) (found gjson.Result) {
	gjson.Parse(list).ForEach(func(_, e gjson.Result) bool {
		if name := e.Get(field).Str; strings.EqualFold(name, m.spec.Name) || strings.EqualFold(name, m.spec.Name+":latest") {
			found = e
		}
		return !found.Exists()
	})
	return found
}

// ask calls a server's own API, which lies beside /v1 and not under it.
func (m *Model) ask(ctx context.Context, path string, body []byte) gjson.Result {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	root := strings.TrimSuffix(m.spec.Endpoint.URL.String(), "/v1/")
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(root, "/")+"/"+path, bytes.NewReader(body))
	if err != nil {
		return gjson.Result{}
	}
	return document(m.spec.Endpoint.Do(req))
}

// document reads a response as JSON. A server that does not tell yields an empty one.
func document(res *http.Response, err error) gjson.Result {
	if err != nil {
		return gjson.Result{}
	}
	defer res.Body.Close()
	data, err := io.ReadAll(io.LimitReader(res.Body, maxEvent))
	if err != nil || !json.Valid(data) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(data)
}
