package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/mcp"
)

const key = "plain-words-that-open-doors"

func TestEveryToolGetsItsOwnLegalName(t *testing.T) {
	long := strings.Repeat("x", 70)
	remote := []string{"a.b", "a_b", "a/b", "検索", "索引", long + "1", long + "2", "b_c", "c"}
	for i := range 20 {
		remote = append(remote, fmt.Sprint("tool", i))
	}
	url := listen(t, handler(newServer(remote...)))
	set := connect(t, mcp.Server{Name: "a", URL: url}, mcp.Server{Name: "a_b", URL: url})

	names, reached := map[string]bool{}, map[string]int{}
	for _, tool := range set.Tools() {
		result, err := tool.Invoke(t.Context(), tools.Call{})
		if err = errors.Join(err, tool.Check()); err != nil || names[tool.Name] {
			t.Errorf("%s is taken, or: %v", tool.Name, err)
		}
		names[tool.Name] = true
		reached[result.Text]++
	}
	for _, name := range remote {
		if reached[name+"{}"] != 2 {
			t.Errorf("%s was reached %d times, want once on each server", name, reached[name+"{}"])
		}
	}
}

func TestSettingsReachTheTools(t *testing.T) {
	server := mcp.Server{Name: "db", URL: listen(t, handler(newServer("query", "drop"))), Tools: []string{"query"}}
	got := connect(t, server).Tools()
	if len(got) != 1 || got[0].Name != "db_query" || got[0].Idempotent || got[0].NeedsApproval ||
		string(got[0].Schema) != `{"type":"object","properties":{}}` {
		t.Errorf("got %+v", got)
	}

	server.TrustHints, server.NeedsApproval, server.Timeout = true, true, -1
	if tool := connect(t, server).Tools()[0]; !tool.Idempotent || !tool.NeedsApproval || tool.Timeout != -1 {
		t.Errorf("got %+v", tool)
	}

	server.Tools = []string{"qeury"}
	_, err := mcp.Connect(t.Context(), server)
	wantError(t, err, `did you mean "query"`)
}

func TestReplies(t *testing.T) {
	server := newServer("echo")
	for name, reply := range map[string]*sdk.CallToolResult{
		"mixed": {Content: []sdk.Content{
			&sdk.TextContent{Text: "Here:"},
			&sdk.ImageContent{MIMEType: "image/jpeg", Data: picture(t)},
			&sdk.AudioContent{MIMEType: "audio/wav", Data: []byte{0, 1, 2}},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "note://1", Text: "Buy milk"}},
			&sdk.ResourceLink{URI: "note://2", Name: "Later"},
		}},
		"structured": {StructuredContent: map[string]int{"rows": 2}},
		"refuse":     {IsError: true, Content: text("no such row").Content},
		"broken":     nil,
		"leak":       {IsError: true, Content: text("refused " + key).Content},
		"beside":     {Content: text("Found 1 row").Content, StructuredContent: json.RawMessage(`{"rows":["ada"]}`)},
		"repeated":   {Content: text(`{"id": 1234567890123456789}`).Content, StructuredContent: json.RawMessage(`{"id":1234567890123456789}`)},
		"wrapped":    {Content: text("Hello").Content, StructuredContent: map[string]string{"result": "Hello"}},
		"copied":     {Content: text("Hello").Content, StructuredContent: map[string]any{"content": text("Hello").Content}},
		"rounded":    {Content: text(`{"z":9007199254740992}`).Content, StructuredContent: json.RawMessage(`{"z":9007199254740993}`)},
		"digits":     {StructuredContent: json.RawMessage(`{"z":0.10000000000000000001,"a":1e999}`)},
		"long":       {StructuredContent: json.RawMessage(`{"ids":[1234567890123456789]}`)},
	} {
		add(server, name, func(context.Context, []byte) *sdk.CallToolResult { return reply })
	}
	set := connect(t, mcp.Server{Name: "s", URL: listen(t, handler(server)), Headers: map[string]llm.Secret{"X-Key": llm.NewSecret(key)}})

	_, err := invoke(t, set, "s_leak", "")
	if wantError(t, err, "refused"); strings.Contains(fmt.Sprint(err), key) {
		t.Errorf("the key is in %q", err)
	}
	_, err = invoke(t, set, "s_refuse", "")
	wantError(t, err, "no such row")
	_, err = invoke(t, set, "s_broken", "")
	wantError(t, err, `MCP server "s"`, "the backend is down")

	for name, want := range map[string]string{
		"s_echo":       `echo{"id":9007199254740993}`,
		"s_structured": `{"rows":2}`,
		"s_beside":     "Found 1 row\n" + `{"rows":["ada"]}`,
		"s_repeated":   `{"id": 1234567890123456789}`,
		"s_wrapped":    "Hello",
		"s_copied":     "Hello",
		"s_long":       `{"ids":[1234567890123456789]}`,
		"s_rounded":    `{"z":9007199254740992}` + "\n" + `{"z":9007199254740993}`,
		"s_digits":     `{"z":0.10000000000000000001,"a":1e999}`,
		"s_mixed":      "Here:\n[3 bytes of audio/wav were left out]\n[resource note://1]\nBuy milk\n[resource note://2: Later]",
	} {
		got, err := invoke(t, set, name, `{"id":9007199254740993}`)
		if err != nil || got.Text != want {
			t.Errorf("%s gave %q, %v", name, got.Text, err)
		}
		if name == "s_mixed" && (len(got.Images) != 1 || got.Images[0].MediaType != "image/png") {
			t.Errorf("got images %v, want one PNG", got.Images)
		}
	}
}

func TestChildGetsOnlyTheEnvironmentItWasGiven(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", key)
	t.Setenv("REGION", "eu")
	given := child("serve")
	given.Env, given.Inherit = map[string]llm.Secret{"DB": llm.NewSecret("orders")}, []string{"REGION", "NOT_SET_ANYWHERE"}

	for want, server := range map[string]mcp.Server{"": child("serve"), "REGION=eu DB=orders": given} {
		got, err := invoke(t, connect(t, server), "child_env", "")
		env := slices.DeleteFunc(strings.Fields(got.Text), func(v string) bool { return strings.HasPrefix(v, "SYSTEMROOT=") }) // Windows needs it
		if err != nil || strings.Join(env, " ") != want {
			t.Errorf("got %q, %v; want %q", env, err, want)
		}
	}
}

func TestChildThatDiesIsStartedAgain(t *testing.T) {
	set := connect(t, child("serve"))
	first, err := invoke(t, set, "child_pid", "")
	if err != nil {
		t.Fatal(err)
	}
	_, err = invoke(t, set, "child_die", "")
	wantError(t, err, "out of memory", "outcome is unknown")
	if !errors.Is(err, mcp.ErrLost) {
		t.Errorf("got %v, want ErrLost", err)
	}
	if second, err := invoke(t, set, "child_pid", ""); err != nil || second.Text == first.Text {
		t.Errorf("after process %s came %q, %v", first.Text, second.Text, err)
	}
}

func TestForgottenSessionIsMadeAgain(t *testing.T) {
	var current atomic.Value
	server := newServer("echo")
	current.Store(handler(server))
	set := connect(t, mcp.Server{Name: "s", URL: listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		current.Load().(http.Handler).ServeHTTP(w, r)
	}))})

	current.Store(handler(server))
	for session := range server.Sessions() {
		defer session.Close()
	}
	if _, err := invoke(t, set, "s_echo", ""); !errors.Is(err, mcp.ErrLost) {
		t.Errorf("got %v, want ErrLost", err)
	}
	if _, err := invoke(t, set, "s_echo", ""); err != nil {
		t.Error(err)
	}
}

func TestCloseInterruptsCalls(t *testing.T) {
	server, started, release := newServer(), make(chan struct{}), make(chan struct{})
	add(server, "hang", func(context.Context, []byte) *sdk.CallToolResult {
		close(started)
		<-release
		return nil
	})
	set := connect(t, mcp.Server{Name: "s", URL: listen(t, handler(server))})
	closed := make(chan error)
	go func() {
		<-started
		closed <- set.Close()
	}()
	for range 2 {
		if _, err := invoke(t, set, "s_hang", ""); !errors.Is(err, mcp.ErrClosed) {
			t.Errorf("got %v, want ErrClosed", err)
		}
	}
	close(release)
	if err := <-closed; err != nil {
		t.Error(err)
	}
}

func TestHeadersGoOnlyToTheirHost(t *testing.T) {
	headers := map[string]llm.Secret{"X-Key": llm.NewSecret(key + "\n")}
	mcpHandler := handler(newServer("echo"))
	connect(t, mcp.Server{Name: "s", Headers: headers, URL: listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != key {
			t.Errorf("%s came without the header", r.Method)
		}
		mcpHandler.ServeHTTP(w, r)
	}))})

	other := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	_, err := mcp.Connect(t.Context(), mcp.Server{Name: "s", Headers: headers, URL: listen(t, http.RedirectHandler(other, http.StatusTemporaryRedirect))})
	wantError(t, err, "redirected to another host")
}

func TestSecretsCannotBePrinted(t *testing.T) {
	crashing := child("crash")
	crashing.Env = map[string]llm.Secret{"DB": llm.NewSecret(key)}
	_, crashErr := mcp.Connect(t.Context(), crashing)
	wantError(t, crashErr, "the database rejected")

	hangUp := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	_, urlErr := mcp.Connect(t.Context(), mcp.Server{Name: "s", URL: hangUp + "/mcp/" + key})
	wantError(t, urlErr, "cannot connect")

	serving := child("serve")
	serving.Env = crashing.Env
	set := connect(t, serving)
	marshalled, err := json.Marshal(serving)
	if printed := fmt.Sprintf("%v %v %+v %#v %+v %#v %s", crashErr, urlErr, serving, serving, set, set, marshalled); err != nil || strings.Contains(printed, key) {
		t.Errorf("%v: %s", err, printed)
	}
}

func TestBadServersFailAtConnect(t *testing.T) {
	for want, servers := range map[string][]mcp.Server{
		"1 to 32":            {{Name: "my server", Command: []string{"x"}}},
		"either":             {{Name: "s"}},
		"https://host/path":  {{Name: "s", URL: "localhost:8080"}},
		"a URL takes":        {{Name: "s", URL: "http://127.0.0.1", Inherit: []string{"PATH"}}},
		"a command takes":    {{Name: "s", Command: []string{"x"}, Headers: map[string]llm.Secret{"A": {}}}},
		"two MCP servers":    {child("serve"), child("serve")},
		"no-such-mcp-server": {child("serve"), {Name: "s", Command: []string{"no-such-mcp-server"}}},
		"Not Found":          {{Name: "s", URL: listen(t, http.NotFoundHandler())}},
	} {
		_, err := mcp.Connect(t.Context(), servers...)
		wantError(t, err, want)
	}
}
