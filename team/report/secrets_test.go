package report_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/agent/tracing"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/report"
	"github.com/agentteam/agentteam/tools"
)

// One member reads a password with its label. The others only repeat it, some after a resume.
func TestASecretOfOneLogIsHiddenInTheWholeRun(t *testing.T) {
	password := "marma" + "lade"
	repeat := "The login is " + password + " for now"
	read := tools.New("read", "", func(context.Context, struct{}) (string, error) { return "ENV DB_PASSWORD_PROD " + password, nil })
	refusal := llmtest.Fail(&llm.Error{Kind: llm.ErrRejected, Message: repeat})
	store, spans, monitor := memory.NewInMemory(), tracetest.NewInMemoryExporter(), filepath.Join(t.TempDir(), "monitor")
	var logs, events, fragments, failures strings.Builder
	config := team.Config{
		Store: store, Logger: zerolog.New(zerolog.SyncWriter(&logs)), Context: policy.Config{MonitorPath: monitor},
		Hooks: []agent.Hooks{tracing.Hooks(tracing.Config{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSyncer(spans)), CaptureContent: true})},
		Model: llmtest.New(refusal, refusal, llmtest.Say(repeat)),
		Members: []team.Member{
			{Role: "reader", Tools: []tools.Tool{read}, Model: llmtest.New(llmtest.Call("read", "{}"), llmtest.Say(repeat))},
			{Role: "peer", Needs: []string{"reader"}}, // it fails twice
		},
	}

	var last *team.Result
	for attempt := range 3 {
		request := team.Request{RunID: "run", Resume: true}
		if attempt == 0 {
			request = team.Request{RunID: "run", Task: "Find the login."}
		}
		for event, err := range must(team.New(config)).DoStream(t.Context(), request) {
			events.Write(must(json.Marshal(event.Event)))
			if event.Kind == agent.Text {
				fragments.WriteString(event.Text)
			}
			if err != nil && !errors.Is(err, llm.ErrRejected) {
				t.Fatal(err)
			}
			fmt.Fprintln(&failures, err)
			last = event.Run
		}
	}
	if !strings.Contains(last.Output, repeat) {
		t.Errorf("the answer is %q, and not as the model wrote it", last.Output)
	}
	for name, text := range map[string]string{
		"report": write(t, store, "run"), "events": events.String(), "fragments": fragments.String(), "logs": logs.String(),
		"errors": failures.String(), "traces": string(must(json.Marshal(spans.GetSpans()))), "snapshots": string(must(os.ReadFile(monitor))),
	} {
		if strings.Contains(text, password) || !strings.Contains(text, "[redacted]") {
			t.Errorf("%s: the password is there %d times, and hidden %d times", name, strings.Count(text, password), strings.Count(text, "[redacted]"))
		}
	}
}

func TestTheSecretInACitationIsHidden(t *testing.T) {
	const secret = "hunter2-very-secret"
	cited := llmtest.Reply{Text: "It is so.", Citations: []llm.Citation{{URL: "https://example.com", Quote: "password=" + secret}}}
	store := memory.NewInMemory()
	readers, err := team.New(team.Config{Model: llmtest.New(cited), Store: store, Members: []team.Member{{Role: "reader"}}})
	if err != nil {
		t.Fatal(err)
	}
	result, err := readers.Run(t.Context(), "Is it so?")
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	if err := report.Write(t.Context(), &page, store, result.RunID); err != nil {
		t.Fatal(err)
	}
	if text := page.String(); strings.Contains(text, secret) || !strings.Contains(text, "password=") {
		t.Error("the report shows the secret, or has lost the quotation")
	}
}
