package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/postgres"
	"github.com/agentteam/agentteam/memory/sqlite"
)

// lastRun stands for the id of the newest run.
const lastRun = "last"

type closingStore interface {
	memory.Store
	Close() error
}

// A storeFlag is the value of --store: a path, a PostgreSQL URL, or nothing.
type storeFlag struct{ location string }

func (s *storeFlag) offer(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.location, "store", "", "where runs are kept: a SQLite file's `path` or a postgres:// URL (default: in your state folder)")
}

func (s *storeFlag) isPostgres() bool {
	return strings.HasPrefix(s.location, "postgres://") || strings.HasPrefix(s.location, "postgresql://")
}

// argument returns the flag as a suggested command repeats it. A URL may hold a password.
func (s *storeFlag) argument() string {
	switch {
	case s.location == "":
		return ""
	case s.isPostgres() && publicURL(s.location) != s.location:
		return " --store URL"
	}
	return " --store " + shellWord(s.location)
}

func (s *storeFlag) path() (string, error) {
	if s.location != "" {
		return filepath.Abs(s.location)
	}
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		var err error
		switch runtime.GOOS {
		case "windows":
			state, err = os.UserCacheDir() // %LocalAppData%
		case "darwin":
			state, err = os.UserConfigDir() // ~/Library/Application Support
		default:
			state, err = os.UserHomeDir()
			state = filepath.Join(state, ".local", "state")
		}
		if err != nil {
			return "", usagef("there is no state folder to keep runs in (%w); set XDG_STATE_HOME, or give --store", err)
		}
	}
	return filepath.Join(state, "teamrun", "runs.db"), nil
}

// create opens the store, and makes it if there is none.
func (s *storeFlag) create(ctx context.Context) (closingStore, error) {
	if s.isPostgres() {
		store, err := postgres.Open(ctx, s.location)
		if err != nil {
			return nil, usagef("%w; check the URL of --store, and that the server is up", err)
		}
		return store, nil
	}
	if strings.Contains(s.location, "://") {
		return nil, usagef("--store takes a file's path, or a URL that begins with postgres://")
	}
	path, err := s.path()
	if err != nil {
		return nil, err
	}
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		return nil, usagef("%w; name another file with --store", err)
	}
	return store, nil
}

// open is like create, but a store that does not exist is an empty one and is not made.
func (s *storeFlag) open(ctx context.Context) (closingStore, error) {
	if path, err := s.path(); err == nil && !strings.Contains(s.location, "://") {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return noStore{memory.NewInMemory()}, nil
		}
	}
	return s.create(ctx)
}

type noStore struct{ memory.Store }

func (noStore) Close() error { return nil }

// name says where the store is, for a message.
func (s *storeFlag) name() string {
	if s.isPostgres() {
		return cmp.Or(publicURL(s.location), "the database")
	}
	path, _ := s.path() // it has been opened
	return path
}

// withRun calls do with the store and the id of the run that a person named, by its
// id or by a beginning that no other has.
func (s *storeFlag) withRun(ctx context.Context, name string, do func(store memory.Store, runID string) error) error {
	store, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	if logs, err := store.Logs(ctx, name); err == nil && len(logs) > 0 && !strings.HasPrefix(name, memory.ScopePrefix) {
		return do(store, name) // without reading every id
	}
	ids, err := store.Runs(ctx)
	switch {
	case err != nil:
		return err
	case len(ids) == 0:
		return usagef("unknown run %q: there are no runs in %s; if it is kept elsewhere, give --store", name, s.name())
	case name == lastRun:
		return do(store, ids[0])
	}
	begun := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return name == "" || !strings.HasPrefix(id, name) })
	switch {
	case len(begun) == 1:
		return do(store, begun[0])
	case len(begun) > 1:
		return usagef("%d runs begin with %q, such as %q and %q; give more of the id", len(begun), name, begun[0], begun[1])
	}
	return usageError{fmt.Errorf("%w\nTo list the runs: teamrun runs%s", suggest.Unknown("run", name, ids), s.argument())}
}

// completeRuns offers the shell the ids of the runs.
func (s *storeFlag) completeRuns(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if store, err := s.open(cmd.Context()); err == nil {
		defer store.Close()
		if len(args) == 0 {
			ids, _ = store.Runs(cmd.Context()) // a shell has no place for an error
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
