package memory_test

import (
	"slices"
	"testing"

	"github.com/agentteam/agentteam/memory"
)

func TestALaterFactTakesThePlaceOfOneWithItsKey(t *testing.T) {
	fact := func(key, value string) memory.Fact { return memory.Fact{Key: key, Value: value} }
	old := []memory.Fact{fact("a", "1"), fact("b", "1")}
	got := memory.WithFact(old, fact("c", "1"), fact("a", "2"), fact("d", "1"), fact("c", "2"))
	if want := []memory.Fact{fact("a", "2"), fact("b", "1"), fact("c", "2"), fact("d", "1")}; !slices.Equal(got, want) || old[0].Value != "1" {
		t.Errorf("got %v, and the old facts are %v", got, old)
	}
}
