package mcp_test

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/tools/mcp"
)

func program(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("AGENTTEAM_TEST_MCP_BIN")
	if dir == "" {
		t.Skip("AGENTTEAM_TEST_MCP_BIN is not set")
	}
	return filepath.Join(dir, name)
}

// runAgent has an agent make the calls, and returns the results that its model was sent.
func runAgent(t *testing.T, set *mcp.Toolset, calls ...llmtest.Reply) []*llm.Message {
	t.Helper()
	model := llmtest.New(append(calls, llmtest.Say("Done."))...)
	a, err := agent.New(agent.Config{Model: model, Tools: set.Tools()})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := a.Run(t.Context(), "Try the tools."); err != nil {
		t.Fatal(err)
	}
	var results []*llm.Message
	for _, req := range model.Requests()[1:] {
		results = append(results, req.Messages[len(req.Messages)-1])
	}
	if len(results) != len(calls) {
		t.Fatalf("got %d results of %d calls", len(results), len(calls))
	}
	return results
}

func wantResult(t *testing.T, got *llm.Message, isError bool, part string) {
	t.Helper()
	if got.Role != llm.Tool || got.IsError != isError || !strings.Contains(got.Text, part) {
		t.Errorf("got %q with IsError %t, want %q with %t", got.Text, got.IsError, part, isError)
	}
}

func TestIntegrationFilesystem(t *testing.T) {
	dir := t.TempDir()
	set := connect(t, mcp.Server{Name: "fs", Command: []string{program(t, "mcp-server-filesystem"), "."}, Dir: dir, Inherit: []string{"PATH"}})
	results := runAgent(t, set,
		llmtest.Call("fs_write_file", `{"path": "plan.txt", "content": "Launch on 火曜日"}`),
		llmtest.Call("fs_read_text_file", `{"path": "plan.txt"}`),
		llmtest.Call("fs_read_text_file", `{"path": "missing.txt"}`),
		llmtest.Call("fs_read_text_file", `{"head": 7}`),
	)
	wantResult(t, results[1], false, "Launch on 火曜日")
	wantResult(t, results[2], true, "missing.txt")
	wantResult(t, results[3], true, "path")
	if text, err := os.ReadFile(filepath.Join(dir, "plan.txt")); err != nil || string(text) != "Launch on 火曜日" {
		t.Errorf("the file holds %q, %v", text, err)
	}
}

func TestIntegrationEverything(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", key)
	set := connect(t, mcp.Server{
		Name:    "all",
		Command: []string{program(t, "mcp-server-everything")},
		Env:     map[string]llm.Secret{"REGION": llm.NewSecret("eu")},
		Inherit: []string{"PATH"},
	})
	results := runAgent(t, set,
		llmtest.Call("all_get-sum", `{"a": 1200, "b": 34}`),
		llmtest.Call("all_get-tiny-image", `{}`),
		llmtest.Call("all_get-resource-links", `{"count": 1}`),
		llmtest.Call("all_get-env", `{}`),
	)
	wantResult(t, results[0], false, "1234")
	if images := results[1].Images; len(images) != 1 || images[0].MediaType != "image/png" {
		t.Errorf("got %d images, want one PNG", len(images))
	}
	wantResult(t, results[2], false, "[resource ")
	var env map[string]string
	if err := json.Unmarshal([]byte(results[3].Text), &env); err != nil || env["REGION"] != "eu" || env["OPENAI_API_KEY"] != "" {
		t.Errorf("the server's environment is %v, %v", env, err)
	}
}

func TestIntegrationEverythingOverHTTP(t *testing.T) {
	cmd := exec.Command(program(t, "mcp-server-everything"), "streamableHttp")
	cmd.Dir, cmd.Env = "testdata", []string{"PATH=" + os.Getenv("PATH"), "NODE_OPTIONS=--require ./loopback.cjs"}
	set := connect(t, mcp.Server{Name: "all", URL: serve(t, cmd) + "/mcp"})
	wantResult(t, runAgent(t, set, llmtest.Call("all_echo", `{"message": "über"}`))[0], false, "über")
}

// serve starts a server that prints its address, and returns that.
func serve(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	lines := bufio.NewScanner(stderr)
	for !strings.HasPrefix(lines.Text(), "http://127.0.0.1:") {
		if !lines.Scan() {
			t.Fatal("the server did not start")
		}
	}
	return lines.Text()
}

func TestIntegrationPython(t *testing.T) {
	for _, test := range []struct{ sdk, path string }{{"OLD", ""}, {"OLD", "sse"}, {"NEW", ""}, {"NEW", "sse"}, {"NEW", "mcp"}} {
		t.Run(test.sdk+" "+test.path, func(t *testing.T) {
			python := os.Getenv("AGENTTEAM_TEST_MCP_PYTHON_" + test.sdk)
			if python == "" {
				t.Skip("AGENTTEAM_TEST_MCP_PYTHON_" + test.sdk + " is not set")
			}
			server := mcp.Server{Name: "shop", Command: []string{python, "testdata/python_server.py"}}
			if test.path != "" {
				server = mcp.Server{Name: "shop", URL: serve(t, exec.Command(python, "testdata/python_server.py", test.path)) + "/" + test.path}
			}
			results := runAgent(t, connect(t, server),
				llmtest.Call("shop_order", `{"number": 9007199254740992, "tags": ["火"]}`),
				llmtest.Call("shop_fail", `{}`),
				llmtest.Call("shop_sign_in", `{}`),
				llmtest.Call("shop_refund", `{}`),
			)
			wantResult(t, results[0], false, "9007199254740993")
			wantResult(t, results[1], true, "fail")
			wantResult(t, results[3], false, "refunded")
		})
	}
}
