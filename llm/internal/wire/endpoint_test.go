package wire_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/openai"
)

// setEnvironment gives both vendors' credentials one value, and both base URLs another.
func setEnvironment(t *testing.T, credential, url string) {
	t.Helper()
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, credential)
	}
	for _, vendor := range []string{"OPENAI", "ANTHROPIC"} {
		t.Setenv(vendor+"_CUSTOM_HEADERS", "X-Team: "+credential)
		t.Setenv(vendor+"_BASE_URL", url)
	}
}

func keyOf(sent wiretest.Sent) string {
	return strings.TrimPrefix(sent.Header.Get("Authorization"), "Bearer ") + sent.Header.Get("X-Api-Key")
}

func TestTheEnvironmentsKeyGoesToTheVendorOrTheEnvironmentsURL(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		vendor := map[string]string{"chat": "api.openai.com", "responses": "api.openai.com", "anthropic": "api.anthropic.com"}[api]
		for url, host := range map[string]string{"": vendor, wiretest.BaseURL: "127.0.0.1:1"} {
			setEnvironment(t, "from-env", url)
			script := wiretest.Play(samples[api].whole())
			generate(t, connect(t, api, options{name: "m", client: script.Client()}), wiretest.Ask(wiretest.User("Go.")))
			sent := script.Sent()[0]
			if sent.URL.Host != host || !strings.HasPrefix(sent.URL.Path, "/v1/") || keyOf(sent) != "from-env" || sent.Header.Get("X-Team") != "from-env" {
				t.Errorf("sent %v to %v", sent.Header, sent.URL)
			}
		}
	})
}

func TestANamedEndpointGetsNothingFromTheEnvironment(t *testing.T) {
	setEnvironment(t, "from-env", "")
	eachAPI(t, func(t *testing.T, api string) {
		for _, key := range []string{"", "its-own"} {
			script := wiretest.Play(samples[api].whole())
			m := connect(t, api, options{name: "m", url: wiretest.BaseURL, key: key, client: script.Client()})
			if err := m.Discover(t.Context()); err != nil {
				t.Fatal(err)
			}
			generate(t, m, wiretest.Ask(wiretest.User("Go.")))
			for _, sent := range script.Sent() {
				if keyOf(sent) != key || strings.Contains(fmt.Sprint(sent.Header), "from-env") {
					t.Errorf("sent %v to %v", sent.Header, sent.URL)
				}
			}
		}
	})
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("followed a redirect") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	eachAPI(t, func(t *testing.T, api string) {
		for _, client := range []*http.Client{nil, server.Client()} {
			m := connect(t, api, options{name: "m", url: server.URL, key: "sk-test", client: client})
			if err := m.Discover(t.Context()); err != nil {
				t.Error(err)
			}
			if e := failure(t, m, llm.ErrRejected); !strings.Contains(e.Message, elsewhere.URL) {
				t.Errorf("got %v", e)
			}
		}
	})
}

func TestKeysCannotBePrinted(t *testing.T) {
	const key, header, query = "sk-hunter2-key", "hunter2-header", "hunter2-query"
	headers := map[string]llm.Secret{"X-Gateway": llm.NewSecret(header)}
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":{"code":%q,"message":"%v %v sk-hunter2****ey"}}`, key, r.Header, r.URL)
	}))
	defer echo.Close()
	gone := httptest.NewServer(nil)
	gone.Close()

	values := []any{
		openai.Config{APIKey: llm.NewSecret(key), Headers: headers},
		anthropic.Config{APIKey: llm.NewSecret(key), Headers: headers},
	}
	for _, api := range apis {
		for url, kind := range map[string]error{echo.URL: llm.ErrAuth, gone.URL: llm.ErrUnavailable} {
			m := connect(t, api, options{name: "m", url: url + "?key=" + query, key: key, headers: headers})
			values = append(values, m, m.Info(), failure(t, m, kind))
		}
		for _, o := range []options{{url: "http://me:" + key + "@127.0.0.1:1"}, {url: "::" + key}, {url: wiretest.BaseURL, key: key + "\nx"}} {
			o.name = "m"
			_, err := build(api, o)
			values = append(values, err.Error())
		}
	}
	for _, value := range values {
		marshalled, err := json.Marshal(value)
		if text := fmt.Sprintf("%[1]v %+[1]v %#[1]v %[1]s %s", value, marshalled); err != nil || strings.Contains(text, "hunter2") {
			t.Errorf("%s, %v", text, err)
		}
	}
}

func TestBadSettingsFailAtConstruction(t *testing.T) {
	setEnvironment(t, "", "")
	eachAPI(t, func(t *testing.T, api string) {
		for words, o := range map[string]options{
			"_API_KEY":      {name: "m"},
			"no model":      {url: wiretest.BaseURL},
			"http or https": {name: "m", url: "localhost:8080"},
			"negative":      {name: "m", url: wiretest.BaseURL, window: -1},
		} {
			if _, err := build(api, o); err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("got %v, want %q", err, words)
			}
		}
	})
	setEnvironment(t, "from-env", "")
	for words, cfg := range map[string]openai.Config{
		"name no base URL": {Model: "m", BaseURL: "https://eu.api.openai.com/v1"},
		"must use https":   {Model: "m", BaseURL: "http://api.openai.com/v1", APIKey: llm.NewSecret("k")},
		"unknown API":      {Model: "m", API: "completions"},
		"larger than":      {Model: "m", Window: 10, MaxOutput: 11},
	} {
		if _, err := openai.NewWith(cfg); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
