// Package stores opens the store that a benchmark is asked to use.
package stores

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/postgres"
	"github.com/agentteam/agentteam/memory/sqlite"
)

// Usage describes the names that [Open] takes.
const Usage = "memory, sqlite, or the URL of a PostgreSQL database"

// Open opens a store. That of sqlite is a new file, which closeStore removes.
func Open(ctx context.Context, name string) (_ memory.Store, closeStore func() error, _ error) {
	switch name {
	case "memory":
		return memory.NewInMemory(), func() error { return nil }, nil
	case "sqlite":
		folder, err := os.MkdirTemp("", "agentteam-bench-")
		if err != nil {
			return nil, nil, err
		}
		store, err := sqlite.Open(ctx, filepath.Join(folder, "runs.db"))
		return store, func() error { return errors.Join(store.Close(), os.RemoveAll(folder)) }, err
	}
	if !strings.HasPrefix(name, "postgres") {
		return nil, nil, fmt.Errorf("there is no store %q; choose memory, sqlite, or a URL that starts with postgres://", name)
	}
	store, err := postgres.Open(ctx, name)
	return store, func() error { return store.Close() }, err
}
