package tracing_test

import (
	"context"
	"fmt"
	"log"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/agent/tracing"
	"github.com/agentteam/agentteam/llm/llmtest"
)

func ExampleHooks() {
	exporter := tracetest.NewInMemoryExporter()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter))
	model := llmtest.New(llmtest.Call("remember", `{"key":"region","value":"eu-west"}`), llmtest.Say("Noted."))

	a, err := agent.New(agent.Config{
		Name:  "clerk",
		Model: model,
		Hooks: []agent.Hooks{tracing.Hooks(tracing.Config{TracerProvider: provider})},
	})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := a.Run(context.Background(), "We run in eu-west."); err != nil {
		log.Fatal(err)
	}
	for _, span := range exporter.GetSpans() {
		fmt.Println(span.Name)
	}
	// Output:
	// chat scripted
	// execute_tool remember
	// chat scripted
	// invoke_agent clerk
}
