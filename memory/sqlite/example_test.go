package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "runs")
	defer func() { _ = os.RemoveAll(dir) }()

	store, err := sqlite.Open(ctx, filepath.Join(dir, "runs.db"))
	if err != nil {
		log.Print(err)
		return
	}
	defer store.Close()

	id := memory.LogID{Run: "tuesday", Agent: "sre"}
	task := &llm.Message{Role: llm.User, Text: "Why did checkout time out?"}
	if err := store.Append(ctx, id, memory.Entry{Kind: memory.KindTask, Message: task}); err != nil {
		log.Print(err)
		return
	}
	found, err := store.Read(ctx, id, memory.Query{Terms: []string{"CHECKOUT"}})
	fmt.Println(found[0].Text(), err)
	// Output: Why did checkout time out? <nil>
}
