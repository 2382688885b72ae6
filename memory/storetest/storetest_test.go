package storetest_test

import (
	"testing"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/storetest"
)

func TestInMemory(t *testing.T) {
	storetest.Run(t, func(*testing.T) memory.Store { return memory.NewInMemory() })
}

func BenchmarkInMemory(b *testing.B) {
	storetest.Benchmark(b, func(*testing.B) memory.Store { return memory.NewInMemory() })
}

// A store's own test calls Run with a function that opens an empty one.
func ExampleRun() {
	testStore := func(t *testing.T) {
		storetest.Run(t, func(*testing.T) memory.Store { return memory.NewInMemory() })
	}
	_ = testStore
}
