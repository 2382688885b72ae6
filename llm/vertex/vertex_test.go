package vertex_test

import (
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/vertex"
)

const (
	modelID = "claude-haiku-4-5@20251001"
	token   = "made-up-token"
)

type login struct{ failure error }

func (l login) Token() (*oauth2.Token, error) { return &oauth2.Token{AccessToken: token}, l.failure }

// account returns made-up credentials, and fails the test if anything asks for the machine's.
func account(t *testing.T, region string, failure error) vertex.Account {
	metadata := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was looked up", r.URL) }))
	t.Cleanup(metadata.Close)
	t.Setenv("GCE_METADATA_HOST", metadata.Listener.Addr().String())
	t.Setenv("GOOGLE_API_USE_CLIENT_CERTIFICATE", "false")
	t.Setenv("ANTHROPIC_API_KEY", "not-for-vertex")
	return vertex.Account{Credentials: &google.Credentials{ProjectID: "acme", TokenSource: login{failure}}, Region: region}
}

// ask sends one request to a server on loopback.
func ask(t *testing.T, account vertex.Account, serve http.HandlerFunc) (*llm.Response, error) {
	t.Helper()
	server := httptest.NewServer(serve)
	defer server.Close()
	model, err := vertex.New(t.Context(), account, anthropic.Config{Model: modelID, BaseURL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	if err := model.Discover(t.Context()); err != nil {
		t.Fatal(err)
	}
	return model.Generate(t.Context(), wiretest.Ask(wiretest.User("Go.")), nil)
}

func TestARequestGoesToTheProjectsModelWithItsToken(t *testing.T) {
	res, err := ask(t, account(t, "us-east5", nil), func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		body := gjson.ParseBytes(data)
		if r.URL.Path != "/v1/projects/acme/locations/us-east5/publishers/anthropic/models/"+modelID+":streamRawPredict" {
			t.Errorf("the path is %s", r.URL.Path)
		}
		if body.Get("model").Exists() || !body.Get("anthropic_version").Exists() || body.Get("messages.0.content.0.text").Str != "Go." {
			t.Errorf("the body is %s", body)
		}
		if r.Header.Get("Authorization") != "Bearer "+token || r.Header.Get("X-Api-Key") != "" {
			t.Errorf("the headers are %v", r.Header)
		}
		_, _ = io.WriteString(w, wiretest.Stream(wiretest.ClaudeSaysHello...).Body)
	})
	if err != nil || res.Message.Text != "Hello." {
		t.Errorf("got %+v, %v", res, err)
	}
}

func TestFailuresAreClassifiedAndHoldNoToken(t *testing.T) {
	for name, test := range map[string]struct {
		login  error
		status int
		want   error
	}{
		"expired login": {errors.New("invalid_grant"), http.StatusOK, llm.ErrAuth},
		"no access":     {nil, http.StatusForbidden, llm.ErrAuth},
		"throttled":     {nil, http.StatusTooManyRequests, llm.ErrRateLimit},
		"redirected":    {nil, http.StatusTemporaryRedirect, llm.ErrRejected},
	} {
		_, err := ask(t, account(t, "", test.login), func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, `[{"error":{"message":"Not for `+token+`"}}]`, test.status)
		})
		if !errors.Is(err, test.want) || strings.Contains(err.Error(), token) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func TestTheRegionSetsTheEndpointAndThePrice(t *testing.T) {
	for region, want := range map[string]struct {
		host  string
		price float64
	}{
		"":         {"aiplatform.googleapis.com", 1},
		"eu":       {"aiplatform.eu.rep.googleapis.com", 1.1},
		"us-east5": {"us-east5-aiplatform.googleapis.com", 1.1},
	} {
		model, err := vertex.New(t.Context(), account(t, region, nil), anthropic.Config{Model: modelID}) // which sends nothing
		if err != nil {
			t.Fatal(err)
		}
		if info := model.Info(); info.Endpoint != "https://"+want.host+"/v1" || math.Abs(info.Price.Input-want.price) > 1e-9 {
			t.Errorf("in %q: got %s at %+v", region, info.Endpoint, info.Price)
		}
	}
}

func TestWhatCannotWorkFailsAtConstruction(t *testing.T) {
	for want, change := range map[string]func(*vertex.Account, *anthropic.Config){
		"give Google credentials": func(a *vertex.Account, _ *anthropic.Config) { a.Credentials.TokenSource = nil },
		"no project":              func(a *vertex.Account, _ *anthropic.Config) { a.Credentials.ProjectID = "" },
		"the region":              func(a *vertex.Account, _ *anthropic.Config) { a.Region = "us east" },
		"no API key there":        func(_ *vertex.Account, c *anthropic.Config) { c.APIKey = llm.NewSecret("made-up") },
		"no path":                 func(_ *vertex.Account, c *anthropic.Config) { c.BaseURL += "/claude" },
	} {
		a, cfg := account(t, "", nil), anthropic.Config{Model: modelID, BaseURL: wiretest.BaseURL}
		change(&a, &cfg)
		if _, err := vertex.New(t.Context(), a, cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
