package scope_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/memory/sqlite"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func in(t testing.TB, store memory.Store, name string) *scope.Scope {
	t.Helper()
	s, err := scope.New(store, name)
	must(t, err)
	return s
}

func openFile(t testing.TB, path string) *sqlite.Store {
	t.Helper()
	store, err := sqlite.Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

// plainStore has only the methods of memory.Store.
type plainStore struct{ memory.Store }

func eachStore(t *testing.T, test func(*testing.T, memory.Store)) {
	t.Run("memory", func(t *testing.T) { test(t, memory.NewInMemory()) })
	t.Run("plain", func(t *testing.T) { test(t, plainStore{memory.NewInMemory()}) })
	t.Run("sqlite", func(t *testing.T) { test(t, openFile(t, filepath.Join(t.TempDir(), "runs.db"))) })
}

func hasFacts(t *testing.T, s *scope.Scope, want ...string) {
	t.Helper()
	facts, err := s.Facts(t.Context())
	must(t, err)
	var got []string
	for _, f := range facts {
		got = append(got, f.Role+" "+f.Key+"="+f.Value)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the facts of %s are %q, want %q", s.Name(), got, want)
	}
}

func TestFactsAreListedCorrectedAndForgotten(t *testing.T) {
	eachStore(t, func(t *testing.T, store memory.Store) {
		ctx, ann, other := t.Context(), in(t, store, "ann"), in(t, store, "ann/facts")
		must(t, ann.Remember(ctx, scope.Fact{Role: "writer", Key: "tone", Value: "dry"}))
		must(t, ann.Remember(ctx, scope.Fact{Role: "desk", Key: "name", Value: "Ann"}))
		for visits := range 50 { // through several records of the whole state
			must(t, ann.Remember(ctx, scope.Fact{Role: "desk", Key: "visits", Value: fmt.Sprint(visits)}))
			hasFacts(t, ann, "desk name=Ann", fmt.Sprint("desk visits=", visits), "writer tone=dry")
		}
		must(t, ann.Forget(ctx, "desk", "visits"))
		hasFacts(t, ann, "desk name=Ann", "writer tone=dry")
		hasFacts(t, other)

		for _, err := range []error{ann.Forget(ctx, "desk", "visits"), ann.Forget(ctx, "desk", "tone"), other.Forget(ctx, "desk", "name")} {
			if !errors.Is(err, scope.ErrUnknownFact) {
				t.Errorf("forgetting what is not known: %v", err)
			}
		}
	})
}

func TestBadInputIsRefused(t *testing.T) {
	ctx, store := t.Context(), memory.NewInMemory()
	for _, name := range []string{"", " ", "a\nb", "\xff", strings.Repeat("x", scope.MaxName+1)} {
		if _, err := scope.New(store, name); err == nil {
			t.Errorf("the name %.20q was taken", name)
		}
	}
	s := in(t, store, "ann@example.com/работа")
	for _, f := range []scope.Fact{
		{Key: "k", Value: "v"},
		{Role: "r", Value: "v"},
		{Role: "r", Key: "k"},
		{Role: "r", Key: "k", Value: "\xff"},
		{Role: "r", Key: "k", Value: strings.Repeat("x", scope.MaxFactBytes)},
	} {
		if s.Remember(ctx, f) == nil {
			t.Errorf("the fact %.20v was taken", f)
		}
	}
	for _, limit := range []scope.Amount{{Tokens: -1}, {Dollars: -1}, {Dollars: math.NaN()}, {Dollars: math.Inf(1)}} {
		if s.SetLimit(ctx, limit) == nil {
			t.Errorf("the limit %v was taken", limit)
		}
	}
}

func TestARunInheritsNothingFromItself(t *testing.T) {
	ctx, s := t.Context(), in(t, memory.NewInMemory(), "ann")
	for _, f := range [][3]string{{"1", "city", "Oslo"}, {"2", "city", "Bergen"}, {"2", "city", "Bodø"}, {"2", "pet", "cat"}} {
		must(t, s.Remember(ctx, scope.Fact{Role: "desk", Run: f[0], Key: f[1], Value: f[2]}))
	}
	for run, want := range map[string]string{"2": "Oslo", "3": "Bodø cat"} {
		facts, err := s.Inherited(ctx, "desk", run)
		var got []string
		for _, f := range facts {
			got = append(got, f.Value)
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("run %s inherits %v, %v; want %s", run, got, err, want)
		}
	}
}

func TestDeleteIsRefusedWholeWhileARunIsInProgress(t *testing.T) {
	eachStore(t, func(t *testing.T, store memory.Store) {
		ctx, ann, bob := t.Context(), in(t, store, "ann"), in(t, store, "bob")
		const runs = 120 // more than one statement deletes
		for i := range runs {
			must(t, ann.Adopt(ctx, fmt.Sprint("a", i), nil))
		}
		must(t, bob.Adopt(ctx, "b", nil))
		for _, s := range []*scope.Scope{ann, bob} {
			must(t, s.Remember(ctx, scope.Fact{Role: "desk", Key: "name", Value: s.Name()}))
			must(t, s.SetLimit(ctx, scope.Amount{Tokens: 5}))
		}

		unlock, err := store.Lock(ctx, "a0")
		must(t, err)
		err = ann.Delete(ctx)
		page, _ := memory.ListRuns(ctx, store, memory.RunQuery{Scope: "ann", Limit: memory.MaxPage})
		if !errors.Is(err, memory.ErrBusy) || len(page.IDs) != runs {
			t.Fatalf("Delete: %v, and %d runs are left", err, len(page.IDs))
		}
		unlock()

		must(t, ann.Delete(ctx))
		left, _ := store.Runs(ctx)
		if budget, _ := ann.Budget(ctx); !slices.Equal(left, []string{"b"}) || budget != (scope.Budget{}) {
			t.Errorf("the runs %q and the budget %v are left", left, budget)
		}
		hasFacts(t, ann)
		hasFacts(t, bob, "desk name=bob")
	})
}

var errSpent = errors.New("spent")

// tokens sizes a call of n tokens.
func tokens(n int) func(scope.Budget) (scope.Amount, error) {
	return func(b scope.Budget) (scope.Amount, error) {
		switch {
		case b.Spent.Tokens+n > b.Limit.Tokens:
			return scope.Amount{}, errSpent
		case b.Spent.Tokens+b.Held.Tokens+n > b.Limit.Tokens:
			return scope.Amount{}, scope.ErrHeld
		}
		return scope.Amount{Tokens: n}, nil
	}
}

func TestCallsAtOnceCannotOvershoot(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "runs.db")
	first, second := in(t, openFile(t, path), "ann"), in(t, openFile(t, path), "ann")
	must(t, first.SetLimit(ctx, scope.Amount{Tokens: 1000}))
	var wg sync.WaitGroup
	for _, s := range slices.Repeat([]*scope.Scope{first, second}, 10) {
		wg.Go(func() {
			var err error
			for err == nil {
				var r *scope.Reservation
				r, err = s.Reserve(ctx, tokens(100))
				if err == nil {
					err = r.Settle(ctx, scope.Amount{Tokens: 30})
				}
			}
			if !errors.Is(err, errSpent) {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if b, err := second.Budget(ctx); err != nil || b.Spent.Tokens != 930 || b.Held.Tokens != 0 {
		t.Errorf("the budget is %+v, %v; want 930 spent, after which no call of 100 fits", b, err)
	}
}

func TestTheHoldOfADeadProcessIsSpent(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "runs.db")
	doomed, survivor := openFile(t, path), in(t, openFile(t, path), "ann")
	must(t, survivor.SetLimit(ctx, scope.Amount{Tokens: 100}))
	_, err := in(t, doomed, "ann").Reserve(ctx, tokens(60))
	must(t, err)

	impatient, cancel := context.WithCancel(ctx)
	defer cancel()
	asked := 0
	_, err = survivor.Reserve(impatient, func(b scope.Budget) (scope.Amount, error) {
		if asked++; asked == 3 {
			cancel()
		}
		return tokens(60)(b)
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("while the holder lives: %v; want to wait", err)
	}

	must(t, doomed.Close()) // which releases its locks, as its death would
	if _, err := survivor.Reserve(ctx, tokens(60)); !errors.Is(err, errSpent) {
		t.Fatalf("after its death: %v; want a refusal", err)
	}
	must(t, survivor.ResetSpent(ctx))
	_, err = survivor.Reserve(ctx, tokens(100))
	must(t, err)
}
