package tools_test

import (
	"context"
	"fmt"
	"strings"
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

func ExampleShape_Cut() {
	rows := []string{"day,orders"}
	for day := 1; day <= 31; day++ {
		rows = append(rows, fmt.Sprintf("%d,%d", day, 100+day))
	}
	fmt.Println(tools.Table.Cut(strings.Join(rows, "\n"), 0))
	// Output:
	// day,orders
	// 1,101
	// 2,102
	// 3,103
	// 4,104
	// 5,105
	// [… 21 of 31 rows (84 tokens) left out …]
	// 27,127
	// 28,128
	// 29,129
	// 30,130
	// 31,131
}
