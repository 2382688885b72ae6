package tokens_test

import (
	"fmt"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
)

func Example() {
	counter := tokens.For("o200k_base")

	const text = "The quick brown fox jumps over the lazy dog."
	fmt.Println(counter.Count(text))
	fmt.Println(counter.Head(text, 4))
	fmt.Println(counter.Request(&llm.Request{Messages: []*llm.Message{{Role: llm.User, Text: text}}}))
	// Output:
	// 10
	// The quick brown fox
	// 17
}
