package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/catalog"
)

const (
	discoveryTime    = 3 * time.Second
	maxDiscoveryWait = 5 * time.Minute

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

// A schedule spaces out the attempts at a server that fails: the second comes at
// once, the third after a second, and then the wait doubles.
type schedule struct {
	due  time.Time
	wait time.Duration
}

func (s schedule) next() schedule {
	return schedule{time.Now().Add(s.wait), min(max(2*s.wait, time.Second), maxDiscoveryWait)}
}

// Discover implements [llm.Discoverer]. It fails only when ctx ends, and then
// leaves the asking to the next caller.
func (m *Model) Discover(ctx context.Context) error {
	if m.discovered.Load() {
		return nil
	}
	var tries schedule
	select {
	case tries = <-m.discovery:
		defer func() { m.discovery <- tries }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if m.discovered.Load() || time.Now().Before(tries.due) {
		return nil
	}
	p := prober{Model: m}
	found, assumed := p.probe(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	m.update(func(info *llm.Info) {
		found.apply(info)
		info.Assumed = info.Assumed || assumed
		limits{0, m.spec.MaxOutput, m.spec.Price}.apply(info)
	})
	m.discovered.Store(!p.failed || found.window > 0 && !assumed)
	tries = tries.next()
	return nil
}

// A prober makes one attempt at discovery.
type prober struct {
	*Model
	failed bool // a request failed in a way that may pass
}

// probe tries each place where a known server states the window that it serves.
func (p *prober) probe(parent context.Context) (found limits, assumed bool) {
	ctx, cancel := context.WithTimeout(parent, discoveryTime)
	defer cancel()
	if p.spec.Endpoint.Vendor {
		return listed(p.document(p.spec.SDK.Send(ctx, http.MethodGet, "models/"+url.PathEscape(p.spec.SentName), nil))), false
	}

	models := p.document(p.spec.SDK.Send(ctx, http.MethodGet, "models", nil))
	found = listed(p.entry(cmp.Or(models.Get("data").Raw, models.Raw), "id"))
	if found.window > 0 {
		return found, false
	}
	// llama.cpp states the window of one slot.
	props := p.ask(ctx, "props?model="+url.QueryEscape(p.spec.SentName), nil)
	found.window = Count(props.Get("default_generation_settings.n_ctx"))
	if found.window > 0 {
		return found, false
	}
	if loaded := p.ask(ctx, "api/ps", nil).Get("models"); loaded.IsArray() {
		window := p.ollamaWindow(parent, loaded)
		return limits{window: cmp.Or(window, ollamaWindow)}, window == 0
	}
	// LM Studio
	found.window = Count(p.entry(p.ask(ctx, "api/v0/models", nil).Get("data").Raw, "id").Get("loaded_context_length"))
	return found, false
}

// ollamaWindow loads the model if need be, since Ollama settles its window only then.
func (p *prober) ollamaWindow(ctx context.Context, loaded gjson.Result) int {
	if !p.entry(loaded.Raw, "name").Exists() {
		ctx, cancel := context.WithTimeout(ctx, ollamaLoadTime)
		defer cancel()
		p.ask(ctx, "api/generate", JSON(map[string]string{"model": p.spec.SentName}))
		loaded = p.ask(ctx, "api/ps", nil).Get("models")
	}
	return Count(p.entry(loaded.Raw, "name").Get("context_length"))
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
		addSurcharge(found.price, entry.Get("pricing"))
	}
	return found
}

// addSurcharge reads OpenRouter's prices for long prompts. Of several bands, the
// dearest counts from where the first begins, so that a dollar limit holds.
func addSurcharge(price *llm.Price, pricing gjson.Result) {
	for _, band := range pricing.Get("overrides").Array() {
		above := Count(band.Get("min_prompt_tokens"))
		if above == 0 {
			continue
		}
		price.LongAbove = min(cmp.Or(price.LongAbove, above), above)
		price.LongInput = max(price.LongInput, 1, band.Get("prompt").Float()/pricing.Get("prompt").Float())
		price.LongOutput = max(price.LongOutput, 1, band.Get("completion").Float()/pricing.Get("completion").Float())
	}
}

// entry returns the element of a JSON list whose field names the model.
func (p *prober) entry(list, field string) (found gjson.Result) {
	names := []string{p.spec.SentName, p.spec.SentName + ":latest", catalog.WithoutRouting(p.spec.SentName)}
	gjson.Parse(list).ForEach(func(_, e gjson.Result) bool {
		listed := e.Get(field).Str
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, listed) }) {
			found = e
		}
		return !found.Exists()
	})
	return found
}

// ask calls a server's own API, which lies beside /v1 and not under it.
func (p *prober) ask(ctx context.Context, path string, body []byte) gjson.Result {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	root := strings.TrimSuffix(p.spec.Endpoint.URL.String(), "/v1/")
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(root, "/")+"/"+path, bytes.NewReader(body))
	if err != nil {
		return gjson.Result{}
	}
	return p.document(p.spec.Endpoint.Do(req))
}

// document reads a response as JSON. A server that does not tell yields an empty one.
func (p *prober) document(res *http.Response, err error) gjson.Result {
	var data []byte
	if err == nil {
		defer res.Body.Close()
		data, err = io.ReadAll(io.LimitReader(res.Body, maxEvent))
	}
	if err != nil {
		failure := asError(err)
		p.failed = p.failed || errors.Is(failure, llm.ErrUnavailable) || errors.Is(failure, llm.ErrRateLimit)
	}
	if err != nil || !json.Valid(data) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(data)
}
