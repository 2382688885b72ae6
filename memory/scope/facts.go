package scope

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/suggest"
)

// MaxFactBytes bounds the keys and values of one role's facts, together. It is more than any prompt gives them.
const MaxFactBytes = 1 << 20

// ErrUnknownFact refuses to forget a fact that the role does not have.
var ErrUnknownFact = errors.New("there is no such fact")

// A Fact is something that a role knows in the runs of a scope.
type Fact struct {
	Role  string    `json:"role"` // as in "research/reader" within a nested team
	Key   string    `json:"key"`
	Value string    `json:"value"`
	Run   string    `json:"run,omitempty"` // in which the role remembered it; empty if a program or a person set it
	Time  time.Time `json:"time"`          // at which it was set
}

// A keptFact is a fact, or with no value the end of one.
type keptFact struct {
	Fact
	Replaced *Fact `json:"replaced,omitempty"` // what it was before its run
}

// ApplyTo keeps the facts in the order in which they were last set.
func (f keptFact) ApplyTo(facts *[]keptFact) {
	if at := find(*facts, f.Key); at >= 0 {
		*facts = slices.Delete(*facts, at, at+1)
	}
	if f.Value != "" {
		*facts = append(*facts, f)
	}
}

func find(facts []keptFact, key string) int {
	return slices.IndexFunc(facts, func(f keptFact) bool { return f.Key == key })
}

const factsPrefix = "facts/"

func (s *Scope) factsOf(role string) journal.Ledger[[]keptFact, keptFact] {
	return journal.Ledger[[]keptFact, keptFact]{Store: s.store, Log: s.log(factsPrefix + role)}
}

// Facts returns the facts of every role, by role and key.
func (s *Scope) Facts(ctx context.Context) ([]Fact, error) {
	logs, err := s.store.Logs(ctx, s.id())
	if err != nil {
		return nil, err
	}
	var facts []Fact
	for _, name := range logs {
		role, hasFacts := strings.CutPrefix(name, s.log(factsPrefix).Agent)
		if !hasFacts {
			continue
		}
		kept, err := s.factsOf(role).Read(ctx)
		if err != nil {
			return nil, err
		}
		for _, f := range kept {
			facts = append(facts, f.Fact)
		}
	}
	slices.SortFunc(facts, func(a, b Fact) int { return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Key, b.Key)) })
	return facts, nil
}

// Remember gives a role a fact, or corrects the one with its key, for the runs that
// start from now on. It sets the fact's Time.
func (s *Scope) Remember(ctx context.Context, f Fact) error {
	switch {
	case strings.TrimSpace(f.Role) == "" || strings.TrimSpace(f.Key) == "" || f.Value == "":
		return errors.New("a fact needs a role, a key and a value")
	case !utf8.ValidString(f.Role) || !utf8.ValidString(f.Key) || !utf8.ValidString(f.Value):
		return errors.New("a fact must be UTF-8")
	}
	f.Time = time.Now()
	return s.factsOf(f.Role).Update(ctx, func(facts *[]keptFact) (*keptFact, error) {
		kept, size := keptFact{Fact: f}, len(f.Key)+len(f.Value)
		for _, old := range *facts {
			switch {
			case old.Key != f.Key:
				size += len(old.Key) + len(old.Value)
			case old.Value == f.Value:
				return nil, nil
			case f.Run != "":
				kept.Replaced = old.before(f.Run)
			}
		}
		if size > MaxFactBytes {
			return nil, fmt.Errorf("the facts of %s would take %d bytes, and may have %d; shorten or forget some", f.Role, size, MaxFactBytes)
		}
		return &kept, nil
	})
}

// Forget takes a fact from a role, for the runs that start from now on. The runs
// that knew it keep their logs, and so its text stays in the store until the scope is deleted.
func (s *Scope) Forget(ctx context.Context, role, key string) error {
	return s.factsOf(role).Update(ctx, func(facts *[]keptFact) (*keptFact, error) {
		if find(*facts, key) >= 0 {
			return &keptFact{Fact: Fact{Role: role, Key: key, Time: time.Now()}}, nil
		}
		if len(*facts) == 0 {
			return nil, fmt.Errorf("%w: the role %q has none in this scope", ErrUnknownFact, role)
		}
		var keys []string
		for _, f := range *facts {
			keys = append(keys, f.Key)
		}
		return nil, fmt.Errorf("%w: %w", ErrUnknownFact, suggest.Unknown("key", key, keys))
	})
}

// Inherited returns the facts with which a role starts in a run, oldest first. What the role's
// other agents have remembered in that very run is not among them. It is for package agent.
func (s *Scope) Inherited(ctx context.Context, role, run string) ([]Fact, error) {
	kept, err := s.factsOf(role).Read(ctx)
	var facts []Fact
	for _, f := range kept {
		if before := f.before(run); before != nil {
			facts = append(facts, *before)
		}
	}
	return facts, err
}

// before returns the fact as it was before a run, or nil if there was none.
func (f keptFact) before(run string) *Fact {
	if f.Run == run {
		return f.Replaced
	}
	return &f.Fact
}
