package team_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/team"
)

const handbookEnd = "End of the handbook."

// handbook has about 10,000 tokens.
var handbook = strings.Repeat("Check each invoice against its order, and note any difference. ", 850) + handbookEnd

// A promptCache stands before a server and counts the requests that had to pay for
// the handbook. Like a provider's, it holds a prompt only once its reply has begun.
type promptCache struct {
	explicit bool // only what ends at a breakpoint is held

	mu           sync.Mutex
	held         []string
	hits, misses int
}

// read returns a request's prompt, and the prefixes of it that the cache would hold.
func (c *promptCache) read(body gjson.Result) (prompt string, prefixes []string) {
	prompt = body.Get("tools").Raw
	contents := slices.Concat([]gjson.Result{body.Get("system")}, body.Get("messages.#.content").Array(), body.Get("input.#.content").Array())
	for _, content := range contents {
		for _, block := range content.Array() {
			prompt += block.Str + block.Get("text").Str
			if block.Get("cache_control").Exists() || block.Get("prompt_cache_breakpoint").Exists() {
				prefixes = append(prefixes, prompt)
			}
		}
	}
	if before, _, ok := strings.Cut(prompt, handbookEnd); ok && !c.explicit {
		prefixes = []string{before + handbookEnd}
	}
	return prompt, prefixes
}

func (c *promptCache) before(target *url.URL) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		prompt, prefixes := c.read(gjson.ParseBytes(body))
		c.mu.Lock()
		if slices.ContainsFunc(c.held, func(held string) bool { return strings.Contains(held, handbookEnd) && strings.HasPrefix(prompt, held) }) {
			c.hits++
		} else if strings.Contains(prompt, handbookEnd) {
			c.misses++
		}
		c.mu.Unlock()
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.ModifyResponse = func(*http.Response) error {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.held = append(c.held, prefixes...)
			return nil
		}
		proxy.ServeHTTP(w, r)
	}
}

func TestAFanOutPaysForASharedPrefixOnce(t *testing.T) {
	items := make([]string, 50)
	for i := range items {
		items[i] = fmt.Sprint("invoice ", i)
	}
	for _, name := range []string{"gpt-4o", "gpt-5.6-terra", "claude-sonnet-5-6", "anthropic/claude-sonnet-5.6"} {
		for _, place := range []string{"instructions", "task", "need", "task and need"} {
			t.Run(name+" in the "+place, func(t *testing.T) {
				text := func(here string) string {
					if strings.Contains(place, here) {
						return here + ": " + handbook
					}
					return "Audit."
				}
				server := llmtest.NewServer(llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
					_, item, _ := strings.Cut(llmtest.Text(req), "Your item: ")
					item, _, _ = strings.Cut(item, "\n")
					return llmtest.Say("Checked " + item + ".")
				}), llmtest.ServerConfig{})
				defer server.Close()
				target, _ := url.Parse(server.URL)
				cache := &promptCache{explicit: name != "gpt-4o"}
				front := httptest.NewServer(cache.before(target))
				defer front.Close()

				crew, err := team.New(team.Config{Model: modelAt(t, name, front.URL), Members: []team.Member{
					{Role: "librarian", Model: llmtest.New(llmtest.Say(text("need")))},
					{Role: "auditor", Instructions: text("instructions"), Needs: []string{"librarian"}, Items: items},
				}})
				if err != nil {
					t.Fatal(err)
				}
				result, err := crew.Run(t.Context(), text("task"))
				if err != nil || !strings.Contains(result.Output, "Checked invoice 49.") {
					t.Fatalf("got %v, %+v", err, result)
				}
				if cache.misses != 1 || cache.hits != len(items)-1 {
					t.Errorf("%d requests missed the cache, and %d hit it", cache.misses, cache.hits)
				}
			})
		}
	}
}

func modelAt(t *testing.T, name, baseURL string) (model llm.Model) {
	t.Helper()
	var err error
	if strings.HasPrefix(name, "claude") {
		model, err = anthropic.NewWith(anthropic.Config{Model: name, BaseURL: baseURL})
	} else {
		model, err = openai.NewWith(openai.Config{Model: name, BaseURL: baseURL})
	}
	if err != nil {
		t.Fatal(err)
	}
	return model
}
