package serve_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// python runs a script of testdata, and returns the lines that it prints.
func (c client) python(variable, script string, args ...string) string {
	c.Helper()
	interpreter := os.Getenv(variable)
	if interpreter == "" {
		c.Skip(variable + " is not set")
	}
	cmd := exec.CommandContext(c.Context(), interpreter, append([]string{"testdata/" + script, c.url, c.token}, args...)...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = []string{"OTEL_SDK_DISABLED=true"}, &stderr
	out, err := cmd.Output()
	if err != nil {
		c.Fatalf("%v\n%s%s", err, out, &stderr)
	}
	return string(out)
}

func expectInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is not in its place in:\n%s", part, text)
		}
		rest = after
	}
}

func TestTheOfficialPythonMCPClient(t *testing.T) {
	c := servedShop(t, atOnce)
	for mode, protocol := range map[string]string{"legacy": "protocol 2025", "auto": "protocol 2026"} {
		out := c.python("AGENTTEAM_TEST_MCP_PYTHON_NEW", "mcp_client.py", mode)
		expectInOrder(t, out, protocol, "tool ask_shop", "progress left calls read", "asked clerk asks to call pay", "answer About order-7: map[dollars:5] paid")
	}
}

func TestTheOfficialPythonA2AClient(t *testing.T) {
	out := servedShop(t, atOnce).python("AGENTTEAM_TEST_A2A_PYTHON", "a2a_client.py")
	expectInOrder(t, out, "TASK_STATE_WORKING left calls read", "TASK_STATE_INPUT_REQUIRED clerk asks to call pay",
		"answer About order-7: map[dollars:5] paid", "TASK_STATE_COMPLETED", "stored TASK_STATE_COMPLETED")
}
