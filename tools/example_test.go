package tools_test

import (
	"context"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/tools"
)

type Query struct {
	Text  string `json:"text" jsonschema:"words to look for"`
	Limit int    `json:"limit,omitempty"`
}

type Ticket struct {
	ID    int64  `json:"id"`
	Title string `json:"title"`
}

func Example() {
	search := tools.New("search", "Search the tickets.", func(_ context.Context, q Query) ([]Ticket, error) {
		return []Ticket{{ID: 4711, Title: "Cannot " + q.Text}}, nil
	})
	search.Idempotent = true
	search.Timeout = 10 * time.Second

	// An agent makes these calls for the model.
	result, _ := search.Invoke(context.Background(), tools.Call{Arguments: []byte(`{"text": "check out"}`)})
	fmt.Println(result.Text)
	_, err := search.Invoke(context.Background(), tools.Call{Arguments: []byte(`{"query": "check out"}`)})
	fmt.Println(err)
	// Output:
	// [{"id":4711,"title":"Cannot check out"}]
	// invalid arguments: unexpected additional properties ["query"] (the fields are text, limit); correct them and call the tool again
}

func ExampleSchemaFor() {
	schema, err := tools.SchemaFor[Query]()
	if err != nil {
		panic(err)
	}
	fmt.Println(string(schema.JSON()))
	fmt.Println(schema.Validate([]byte(`{"text": 7}`)))
	// Output:
	// {"type":"object","properties":{"text":{"type":"string","description":"words to look for"},"limit":{"type":"integer"}},"required":["text"],"additionalProperties":false}
	// field "text": 7 has type "integer", want "string"
}
