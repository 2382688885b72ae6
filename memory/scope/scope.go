// Package scope is what lasts from one run to the next for one owner, such as a
// user, a customer or a project: each role's facts and earlier work, and a budget.
//
// A scope is kept in ordinary logs, so it works with any [memory.Store], and any
// number of processes may use it at once. It needs no creating.
package scope

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// MaxName bounds the name of a scope, in bytes.
const MaxName = 256

// A Scope is a name in a store. It is safe for concurrent use, and holds nothing to close.
type Scope struct {
	store memory.Store
	name  string
}

// New returns the scope of a name, which is compared exactly.
func New(store memory.Store, name string) (*Scope, error) {
	if store == nil {
		return nil, errors.New("a scope needs a store to last in")
	}
	if err := CheckName(name); err != nil {
		return nil, err
	}
	return &Scope{store, name}, nil
}

// CheckName refuses a name that no scope may have.
func CheckName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("the scope's name is empty")
	case len(name) > MaxName:
		return fmt.Errorf("the scope's name %.20q… is longer than %d bytes", name, MaxName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the scope's name %q must be UTF-8, without control characters", name)
	}
	return nil
}

// Name returns the scope's name.
func (s *Scope) Name() string { return s.name }

// Store returns the store that the scope lasts in.
func (s *Scope) Store() memory.Store { return s.store }

// id returns the id under which the scope's own logs are kept.
func (s *Scope) id() string { return memory.ScopePrefix + s.name }

func (s *Scope) log(name string) memory.LogID { return logid.OfScope(s.name, name) }

// Adopt makes a session a run of the scope, or is [memory.ErrConflict] if it has a [memory.RunInfo]
// already. It is for packages agent and team.
func (s *Scope) Adopt(ctx context.Context, run string, labels map[string]string) error {
	now := time.Now()
	data, err := json.Marshal(map[string]memory.RunInfo{"session": {Scope: s.name, Labels: labels, Started: now}})
	if err != nil {
		return err
	}
	return s.store.Append(ctx, memory.RunLog(run), memory.Entry{Kind: memory.KindRecord, Time: now, Data: data})
}

// Exists reports whether the store holds anything of the scope.
func (s *Scope) Exists(ctx context.Context) (bool, error) {
	logs, err := s.store.Logs(ctx, s.id())
	if err != nil || len(logs) > 0 {
		return len(logs) > 0, err
	}
	page, err := memory.ListRuns(ctx, s.store, memory.RunQuery{Scope: s.name, Limit: 1})
	return len(page.IDs) > 0, err
}

// Delete removes the scope's runs, facts and budget, as [memory.Store.Delete] removes
// a run. If one of its runs is in progress the error is [memory.ErrBusy], and nothing
// is removed unless that run began meanwhile. After any error, calling it again goes on.
func (s *Scope) Delete(ctx context.Context) error {
	runs, err := s.allRuns(ctx)
	if err != nil {
		return err
	}
	for _, run := range runs {
		unlock, err := memory.LockIdle(ctx, s.store, run)
		if err != nil {
			return err
		}
		unlock()
	}
	// The budget goes last, so that it holds as long as there is a run to resume.
	return memory.DeleteRuns(ctx, s.store, append(runs, s.id()))
}

func (s *Scope) allRuns(ctx context.Context) (runs []string, err error) {
	q := memory.RunQuery{Scope: s.name, Limit: memory.MaxPage}
	for {
		page, err := memory.ListRuns(ctx, s.store, q)
		runs = append(runs, page.IDs...)
		if err != nil || page.Next == "" {
			return runs, err
		}
		q.After = page.Next
	}
}
