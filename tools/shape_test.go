package tools_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/tools"
)

func TestCut(t *testing.T) {
	text := "Opening. " + strings.Repeat("More of the same. ", 2000) + "Ending."
	for shape, keepsEnd := range map[tools.Shape]bool{"": true, tools.StartEnd: true, tools.Summary: true, tools.Start: false} {
		for given, limit := range map[int]int{0: 2000, 200: 200} {
			got := shape.Cut(text, given)
			size := tokens.For("").Count(got)
			if size > limit || size < limit*3/4 || !strings.HasPrefix(got, "Opening.") ||
				strings.HasSuffix(got, "Ending.") != keepsEnd || !strings.Contains(got, "left out") {
				t.Errorf("%q at %d gave %d tokens: %s", shape, given, size, got)
			}
		}
		if got := shape.Cut("Short.", 0); got != "Short." {
			t.Errorf("%q gave %q", shape, got)
		}
	}
}
