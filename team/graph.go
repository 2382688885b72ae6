package team

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/suggest"
)

// MaxMembers bounds the members of one team, and the items of one member.
const MaxMembers = 100_000

// checkGraph checks the members' roles and what they say of each other.
func checkGraph(cfg *Config) error {
	if n := len(cfg.Members); n == 0 || n > MaxMembers {
		return fmt.Errorf("a team needs from 1 to %d members, and this one has %d", MaxMembers, n)
	}
	byRole := make(map[string]*Member, len(cfg.Members))
	for i := range cfg.Members {
		m := &cfg.Members[i]
		if err := logid.Check("role", m.Role); err != nil {
			return fmt.Errorf("member %d: %w", i+1, err)
		}
		if byRole[m.Role] != nil || cfg.Supervisor != nil && cfg.Supervisor.Role == m.Role {
			return fmt.Errorf("two members have the role %q", m.Role)
		}
		byRole[m.Role] = m
	}

	called, handedTo := map[string]bool{}, cfg.receivers()
	for _, m := range cfg.everyone() {
		if err := checkMember(m, byRole); err != nil {
			return fmt.Errorf("%s: %w", m.Role, err)
		}
		for _, role := range m.Delegates {
			called[role] = true
		}
	}
	if err := checkReceivers(cfg); err != nil {
		return err
	}
	for _, m := range cfg.Members {
		switch {
		case m.OnCall && !called[m.Role] && !handedTo[m.Role]:
			return fmt.Errorf("%s is on call, but nobody may delegate to it or hand it the conversation", m.Role)
		case called[m.Role] && len(m.after()) > 0:
			return fmt.Errorf("%s can be sent a brief at any time, so it cannot need other members", m.Role)
		}
	}
	if s := cfg.Supervisor; s != nil && (len(s.after()) > 0 || s.OnCall) {
		return errors.New("the supervisor comes last and gets every result, so it has no needs and is not on call")
	}
	if cfg.Supervisor == nil && !slices.ContainsFunc(cfg.Members, func(m Member) bool { return !m.OnCall }) {
		return errors.New("every member is on call, so nobody would start")
	}
	return cmp.Or(checkConditions(cfg), checkCycles(cfg.Members, byRole))
}

// everyone returns the members and then the supervisor.
func (cfg *Config) everyone() []*Member {
	all := make([]*Member, 0, len(cfg.Members)+1)
	for i := range cfg.Members {
		all = append(all, &cfg.Members[i])
	}
	if cfg.Supervisor != nil {
		all = append(all, cfg.Supervisor)
	}
	return all
}

// after returns the roles that must finish before m starts.
func (m *Member) after() []string {
	if m.ItemsFrom == "" || slices.Contains(m.Needs, m.ItemsFrom) {
		return m.Needs
	}
	return append(slices.Clip(m.Needs), m.ItemsFrom)
}

func checkMember(m *Member, byRole map[string]*Member) error {
	for _, role := range slices.Concat(m.after(), m.Delegates) {
		if byRole[role] == nil {
			return suggest.Unknown("role", role, slices.Sorted(maps.Keys(byRole)))
		}
	}
	for _, role := range m.after() {
		if byRole[role].OnCall {
			return fmt.Errorf("it needs %s, which runs only when it is sent a brief", role)
		}
	}
	if err := checkFunc(m); err != nil {
		return err
	}
	switch source := byRole[m.ItemsFrom]; {
	case source != nil && source.Func != nil && !source.Func.typed:
		return fmt.Errorf("it takes its items from %s, whose function must then return a list, not a string", m.ItemsFrom)
	case len(slices.Compact(slices.Sorted(slices.Values(m.Needs)))) < len(m.Needs):
		return errors.New("it needs one role twice")
	case m.Items != nil && m.ItemsFrom != "":
		return errors.New("both Items and ItemsFrom are set; choose one")
	case source != nil && source.fansOut() && source.Output == nil && source.Func == nil:
		return fmt.Errorf("it takes its items from %s, which has items itself and so needs an Output for its results to be a list", m.ItemsFrom)
	case len(m.Items) > MaxMembers:
		return fmt.Errorf("it has %d items, and may have %d", len(m.Items), MaxMembers)
	case m.Review != nil && m.Review.Rounds < 0:
		return errors.New("the rounds of its review cannot be negative")
	case m.Context.Policy != "" || m.Context.SharedTokens != 0:
		return errors.New("the ledger policy is set for a whole team, not for a member")
	case m.Team != nil && (m.Model != nil || len(m.Tools)+len(m.Rules)+len(m.Skills)+len(m.Facts)+len(m.Delegates) > 0):
		return errors.New("it is a team, so model, tools, rules, skills, facts and delegates belong to that team's members")
	}
	return nil
}

func checkCycles(members []Member, byRole map[string]*Member) error {
	finished := make(map[string]bool, len(members)) // false while a role is on the path
	var path []string
	var visit func(role string) error
	visit = func(role string) error {
		if done, seen := finished[role]; seen {
			if done {
				return nil
			}
			return fmt.Errorf("members need each other in a cycle: %s → %s", strings.Join(path[slices.Index(path, role):], " → "), role)
		}
		finished[role], path = false, append(path, role)
		for _, need := range byRole[role].after() {
			if err := visit(need); err != nil {
				return err
			}
		}
		finished[role], path = true, path[:len(path)-1]
		return nil
	}
	for _, m := range members {
		if err := visit(m.Role); err != nil {
			return err
		}
	}
	return nil
}
