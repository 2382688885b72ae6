package teamfile

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools/builtin"
)

// A checker finds the faults that have a line, and what the file needs permission for.
type checker struct {
	*faults
	doc     *document
	needs   []Permission
	asked   map[string]bool
	used    map[string]bool // MCP servers
	members int
}

func check(doc *document, faults *faults) []Permission {
	c := &checker{faults: faults, doc: doc, asked: map[string]bool{}, used: map[string]bool{}}
	c.team(&doc.teamSpec, nil)
	c.limits(&doc.Limits)
	for _, name := range slices.Sorted(maps.Keys(doc.Servers)) {
		c.server(name, doc.Servers[name])
	}
	slices.SortStableFunc(c.needs, func(a, b Permission) int { return a.Line - b.Line })
	return c.needs
}

// need records a permission. Whatever comes from the file goes in with %q.
func (c *checker) need(line int, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !c.asked[text] {
		c.asked[text] = true
		c.needs = append(c.needs, Permission{line, text})
	}
}

func (c *checker) team(t *teamSpec, outer []*contextSpec) {
	c.members += len(t.Members)
	if c.members > MaxMembers {
		c.addf(t.lineOf("members"), "a file may have %d members; run one member over many items instead", MaxMembers)
		return
	}
	c.model(t.Model)
	c.model(t.Fallback)
	c.settings(&t.Settings)
	outer = c.context(&t.Context, outer)

	roles := map[string]int{}
	for _, m := range t.Members {
		switch role := m.Role.text; {
		case role == "":
			c.addf(m.line, "this member has no role")
		case roles[role] > 0:
			c.addf(m.Role.line, "the role %.80q is already taken on line %d", role, roles[role])
		default:
			roles[role] = m.Role.line
		}
	}
	for _, m := range t.everyone() {
		for _, role := range slices.Concat(m.Needs, m.Delegates, []name{m.ItemsFrom}) {
			if role.line > 0 && roles[role.text] == 0 && !c.full() {
				c.add(role.line, suggest.Unknown("role", role.text, slices.Sorted(maps.Keys(roles))))
			}
		}
		c.handoffs(t, m, roles)
		c.when(t, m.When, roles)
		c.member(m, outer)
	}
}

// handoffs checks a member's receivers, of which the supervisor may be one.
func (c *checker) handoffs(t *teamSpec, m *memberSpec, roles map[string]int) {
	supervisor := defaultSupervisor
	if t.Supervisor != nil {
		supervisor = cmp.Or(t.Supervisor.Role.text, supervisor)
	}
	for _, role := range m.Handoffs {
		if roles[role.text] == 0 && role.text != supervisor && !c.full() {
			c.add(role.line, suggest.Unknown("role", role.text, slices.Sorted(maps.Keys(roles))))
		}
	}
}

func (c *checker) member(m *memberSpec, outer []*contextSpec) {
	c.model(m.Model)
	c.settings(&m.Settings)
	outer = c.context(&m.Context, outer)
	c.tools(m.Tools)
	given := map[string]bool{}
	for _, tool := range m.Tools {
		given[suggest.Normalize(tool.text)] = true
	}
	for _, tool := range m.AutoApprove {
		if !given[suggest.Normalize(tool.text)] {
			c.addf(tool.line, "auto_approve names %.80q, which is not in this member's tools", tool.text)
		}
		c.need(tool.line, "turn approval off for %q", tool.text)
	}
	if m.Review != nil {
		c.model(m.Review.Model)
		c.settings(&m.Review.Settings)
		c.tools(m.Review.Tools)
	}
	if m.Team == nil {
		return
	}
	for _, key := range []string{"model", "tools", "rules", "skills", "facts", "delegates"} {
		if m.sets(key) {
			c.addf(m.lineOf(key), "this member is a team, so %s belongs inside that team", key)
		}
	}
	c.team(m.Team, outer)
}

func (c *checker) tools(names []name) {
	for _, tool := range names {
		switch normal, server := suggest.Normalize(tool.text), c.doc.serverOf(tool.text); {
		case slices.Contains([]string{"list_files", "read_file", "grep", "ask_user"}, normal), c.full():
		case normal == "write_file", normal == "edit_file":
			c.need(tool.line, "write files in the folder")
		case normal == "shell":
			c.need(tool.line, "run shell commands, which are not confined to the folder")
		case slices.Contains(builtin.Names(), normal):
			c.need(tool.line, "use the tool %q", normal)
		case server != "":
			c.used[server] = true
		default:
			c.add(tool.line, suggest.Unknown("tool", tool.text, append(builtin.Names(), slices.Sorted(maps.Keys(c.doc.Servers))...)))
		}
	}
}

func (c *checker) model(m *modelSpec) {
	if m == nil {
		return
	}
	receiver := fmt.Sprintf("the provider of %q", m.Name)
	if m.BaseURL != "" {
		receiver = fmt.Sprintf("%q", c.address(name{m.BaseURL, m.lineOf("base_url")}))
		c.need(m.lineOf("base_url"), "send prompts, with whatever the agents read, to %s", receiver)
	}
	if line := m.lineOf("api_key_env"); m.APIKeyEnv != "" {
		if !variableName.MatchString(m.APIKeyEnv) { // it is not shown, since it may be the key itself
			c.addf(line, "api_key_env takes the name of a variable, such as MY_KEY, without a $")
		}
		c.need(line, "read the variable %q and send it as a key to %s", m.APIKeyEnv, receiver)
	}
	switch line := m.lineOf("deployment"); {
	case m.Deployment == "":
	case m.Name == "":
		c.addf(line, "deployment needs the name of the model that is deployed")
	default: // a dearer model may answer there, past a limit on dollars
		c.need(line, "use the deployment %q, and count its cost as that of %q", m.Deployment, m.Name)
	}
}

// address checks a URL, and returns it without the parts that could be a secret or could hide its host.
func (c *checker) address(n name) string {
	u, err := url.Parse(n.text)
	switch {
	case strings.Contains(n.text, "${"):
		c.addf(n.line, "variables are not read in a URL")
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		c.addf(n.line, "a URL must be of the form https://host/path")
	default:
		return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	}
	return ""
}

// limits asks before a run may spend more than by default. The limit on tokens bounds what the others allow.
func (c *checker) limits(l *limitsSpec) {
	defaults, err := policy.Limits{}.Resolve()
	c.add(l.line, err)
	switch tokens := l.Tokens; {
	case tokens == policy.Unlimited:
		c.need(l.lineOf("tokens"), "spend any number of tokens")
	case tokens > defaults.Tokens:
		c.need(l.lineOf("tokens"), "spend up to %d tokens, where the default is %d", tokens, defaults.Tokens)
	}
}
