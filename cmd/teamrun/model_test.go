package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm/llmtest"
)

func TestADeploymentAndAnEffortAreSentAndKeptForAResume(t *testing.T) {
	u := newUser(t)
	var sent transcript
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			fmt.Fprintln(&sent, gjson.GetBytes(body, "model"), gjson.GetBytes(body, "reasoning.effort"))
		}
		w.WriteHeader(http.StatusPaymentRequired)
	}))
	defer server.Close()
	u.write("team.yaml", "objective: Greet\nmembers:\n  - role: greeter\n")

	u.teamrun(1, "run", "team.yaml", "--base-url", server.URL, "--api", "responses", "--deployment", "reviews", "--reasoning-effort", "high")
	u.teamrun(1, "resume", "last")
	u.teamrun(1, "resume", "last", "--model", "gpt-5.6-sol")
	u.write("deployed.yaml", "objective: Greet\nmodel: {name: gpt-5.6-terra, deployment: drafts}\nmembers:\n  - role: greeter\n")
	deployed := []string{"run", "deployed.yaml", "--base-url", server.URL, "--api", "responses", "--reasoning-effort", "low"}
	u.teamrun(2, deployed...).says(`use the deployment "drafts"`)
	u.teamrun(1, append(deployed, "--trust")...)
	if got, want := strings.TrimSpace(sent.String()), "reviews high\nreviews high\ngpt-5.6-sol high\ndrafts low"; got != want {
		t.Errorf("sent %q, want %q", got, want)
	}
	u.teamrun(2, "check", "--model", "claude-opus-5-6", "--base-url", server.URL, "--deployment", "reviews").says("--deployment is for")
}

func TestATaskOverAMinutesAllowanceIsNotBlamedOnTheWindow(t *testing.T) {
	u := newUser(t)
	p := u.serve(llmtest.ServerConfig{TokensPerMinute: 8000}, says("Hello."))
	u.write("team.yaml", "objective: Greet\nmembers:\n  - role: greeter\n")
	args := []string{"run", "team.yaml", "--model", "gpt-4o", "--base-url", p.url}
	u.teamrun(0, args...).prints("Hello.")
	u.stdin = strings.Repeat("word ", 9000)
	u.teamrun(1, append(args, "--task", "-")...).says("may use in a minute")
}
