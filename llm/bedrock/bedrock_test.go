package bedrock_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/bedrock"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
)

const (
	modelID      = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
	sessionToken = "made-up-session-token"
)

func account(failure error) aws.Config {
	return aws.Config{Region: "us-west-2", Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: "MADEUP", SecretAccessKey: "made-up-secret", SessionToken: sessionToken}, failure
	})}
}

func isolate(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "")
	t.Setenv("ANTHROPIC_API_KEY", "not-for-bedrock")
}

// ask sends one request to a server on loopback.
func ask(t *testing.T, account aws.Config, key string, serve http.HandlerFunc) (*llm.Response, error) {
	t.Helper()
	isolate(t)
	server := httptest.NewServer(serve)
	defer server.Close()
	model, err := bedrock.New(account, anthropic.Config{Model: modelID, BaseURL: server.URL, APIKey: llm.NewSecret(key)})
	if err != nil {
		t.Fatal(err)
	}
	if err := model.Discover(t.Context()); err != nil {
		t.Fatal(err)
	}
	return model.Generate(t.Context(), wiretest.Ask(wiretest.System("Be brief."), wiretest.User("Go.")), nil)
}

// frame writes one message of AWS's binary event stream.
func frame(w http.ResponseWriter, kind, name, payload string) {
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	message := eventstream.Message{Payload: []byte(payload)}
	message.Headers.Set(":message-type", eventstream.StringValue(kind))
	message.Headers.Set(":"+kind+"-type", eventstream.StringValue(name))
	_ = eventstream.NewEncoder().Encode(w, message)
}

func sayHello(w http.ResponseWriter) {
	for _, event := range wiretest.ClaudeSaysHello {
		frame(w, "event", "chunk", fmt.Sprintf(`{"bytes":%q}`, eventstream.BytesValue(event).String()))
	}
}

func TestARequestIsSignedAndItsEventStreamIsRead(t *testing.T) {
	res, err := ask(t, account(nil), "", func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		body, signature := gjson.ParseBytes(data), r.Header.Get("Authorization")
		if r.URL.Path != "/model/"+modelID+"/invoke-with-response-stream" {
			t.Errorf("the path is %s", r.URL.Path)
		}
		if body.Get("model").Exists() || body.Get("stream").Exists() || !body.Get("anthropic_version").Exists() || body.Get("messages.0.content.0.text").Str != "Go." {
			t.Errorf("the body is %s", body)
		}
		if !strings.HasPrefix(signature, "AWS4-HMAC-SHA256 Credential=MADEUP/") || !strings.Contains(signature, "/us-west-2/bedrock/") || r.Header.Get("X-Api-Key") != "" {
			t.Errorf("the headers are %v", r.Header)
		}
		sayHello(w)
	})
	if err != nil || res.Message.Text != "Hello." || res.Usage != (llm.Usage{Input: 12, Output: 3}) {
		t.Errorf("got %+v, %v", res, err)
	}
}

func TestAnAPIKeyReplacesTheSignature(t *testing.T) {
	_, err := ask(t, account(nil), "made-up-key", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer made-up-key" || r.Header.Get("X-Api-Key") != "" {
			t.Errorf("the headers are %v", r.Header)
		}
		sayHello(w)
	})
	if err != nil {
		t.Error(err)
	}
}

func TestFailuresAreClassifiedAndHoldNoCredentials(t *testing.T) {
	refusal := func(status int, message string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, fmt.Sprintf(`{"message":%q}`, message), status)
		}
	}
	exception := func(name string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { frame(w, "exception", name, `{"message":"No."}`) }
	}
	for name, test := range map[string]struct {
		login error
		serve http.HandlerFunc
		want  error
	}{
		"expired login":       {errors.New("the SSO session has expired"), refusal(500, "Unreached"), llm.ErrAuth},
		"signature":           {nil, refusal(403, "The Canonical String should have been x-amz-security-token:"+sessionToken), llm.ErrAuth},
		"too long":            {nil, refusal(400, "Input is too long for requested model."), llm.ErrOverflow},
		"throttled":           {nil, refusal(429, "Too many tokens, please wait before trying again."), llm.ErrRateLimit},
		"throttled in stream": {nil, exception("throttlingException"), llm.ErrRateLimit},
		"invalid in stream":   {nil, exception("validationException"), llm.ErrRejected},
		"broken stream":       {nil, exception("modelStreamErrorException"), llm.ErrUnavailable},
	} {
		if _, err := ask(t, account(test.login), "", test.serve); !errors.Is(err, test.want) || strings.Contains(err.Error(), sessionToken) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func TestTheRegionSetsTheEndpointAndTheProfileThePrice(t *testing.T) {
	isolate(t)
	model, err := bedrock.New(account(nil), anthropic.Config{Model: modelID}) // which sends nothing
	if err != nil {
		t.Fatal(err)
	}
	if info := model.Info(); info.Endpoint != "https://bedrock-runtime.us-west-2.amazonaws.com/v1" || info.Window != 200_000 || info.Price.Input != 3.3 {
		t.Errorf("got %+v", info)
	}
}

func TestWhatCannotWorkFailsAtConstruction(t *testing.T) {
	isolate(t)
	cfg := anthropic.Config{Model: modelID, BaseURL: wiretest.BaseURL}
	if _, err := bedrock.New(aws.Config{Region: "us-west-2"}, cfg); !errors.Is(err, llm.ErrNoKey) {
		t.Errorf("without credentials: %v", err)
	}
	if _, err := bedrock.New(aws.Config{Credentials: account(nil).Credentials}, cfg); err == nil {
		t.Error("no region was accepted")
	}
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "made-up-key")
	if _, err := bedrock.New(account(nil), cfg); err == nil {
		t.Error("the environment's key would go to a named server")
	}
}
