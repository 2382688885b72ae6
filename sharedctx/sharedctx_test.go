package sharedctx_test

import (
	"fmt"
	"testing"

	"github.com/agentteam/agentteam/sharedctx"
)

func Example() {
	shared := sharedctx.SharedContext{Objective: "Explain the outage", Constraints: []string{"Cite ticket ids"}, ExcerptLength: 22}
	fmt.Println(shared.For("sre"))
	fmt.Println(shared.Excerpt("support", "Checkout failed for 412 customers on Tuesday."))
	// Output:
	// Team objective: Explain the outage
	// Your role: sre
	// Constraints:
	// - Cite ticket ids
	// - support: Checkout failed for [… 25 more characters]
}

func TestAnExcerptIsWholeWordsOnOneLine(t *testing.T) {
	for result, want := range map[string]string{
		"日本語":          "- a: 日本語",
		"日本語です。はい":     "- a: 日本語です。 [… 2 more characters]",
		"up 4120":      "- a: up [… 4 more characters]",
		"up 412 now":   "- a: up 412 [… 3 more characters]",
		"abcdefgh":     "- a: abcdef [… 2 more characters]",
		"x\n- b:":      "- a: x - b:",
		"  padded\r\n": "- a: padded",
	} {
		if got := (sharedctx.SharedContext{ExcerptLength: 6}).Excerpt("a", result); got != want {
			t.Errorf("%q gave %q, want %q", result, got, want)
		}
	}
}
