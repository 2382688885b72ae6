package team

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/suggest"
)

// rolesWidth is how much of a list of roles an error shows.
const rolesWidth = 200

// receivers returns the roles that some member may hand off to.
func (cfg *Config) receivers() map[string]bool {
	roles := map[string]bool{}
	for _, m := range cfg.everyone() {
		for _, role := range m.Handoffs {
			roles[role] = true
		}
	}
	return roles
}

func (g *group) handsOff() bool { return len(g.receivers) > 0 }

// checkReceivers checks the roles that members may hand off to.
func checkReceivers(cfg *Config) error {
	everyone := cfg.everyone()
	for _, m := range everyone {
		for _, role := range m.Handoffs {
			if role == m.Role {
				return fmt.Errorf("%s cannot hand off to itself", role)
			}
			if slices.ContainsFunc(everyone, func(other *Member) bool { return other.Role == role }) {
				continue
			}
			var roles []string
			for _, other := range everyone {
				roles = append(roles, other.Role)
			}
			return fmt.Errorf("%s: %w", m.Role, suggest.Unknown("role", role, roles))
		}
	}
	return nil
}

// planHandoffs checks that one agent at a time holds the conversation: the writer of the
// team's answer, and then whoever it reaches by handoffs.
func (g *group) planHandoffs(cfg *Config) error {
	receivers := map[string][]string{}
	for _, m := range cfg.everyone() {
		if len(m.Handoffs) > 0 {
			receivers[m.Role] = m.Handoffs
		}
	}
	reached := map[string]bool{}
	for queue := []string{g.writer}; len(queue) > 0; queue = queue[1:] {
		if role := queue[0]; !reached[role] {
			reached[role] = true
			queue = append(queue, receivers[role]...)
		}
	}
	for _, m := range g.everyone {
		if receivers[m.role] == nil {
			continue
		}
		for _, role := range append([]string{m.role}, receivers[m.role]...) {
			if !g.carriesOn(role) {
				return fmt.Errorf("%s gives or takes handoffs, so it must be one agent, without items, a review, a function or a team", role)
			}
		}
		switch {
		case g.writer == "":
			return fmt.Errorf("%s has handoffs, so one member must take the user's message, but %s all start at once; put the receivers on call", m.role, plain.Opening(strings.Join(g.finals, ", "), rolesWidth))
		case !reached[m.role]:
			return fmt.Errorf("%s has handoffs, but never holds the conversation: %s writes the team's answer, and no handoff leads from there to it", m.role, g.writer)
		}
	}
	return nil
}
