package teamfile

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools/builtin"
)

// maxPatternSize bounds a compiled pattern, of which every agent has a copy.
const maxPatternSize = 500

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
		c.asked[text], c.needs = true, append(c.needs, Permission{line, text})
	}
}

func (c *checker) team(t *teamSpec, outer []*contextSpec) {
	if c.members += len(t.Members); c.members > MaxMembers {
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
	supervisor := "supervisor"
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
	if address := m.BaseURL; address.text != "" {
		c.need(address.line, "send prompts, with whatever the agents read, to %q", c.address(address))
	}
	if key := m.APIKeyEnv; key.text != "" {
		if !variableName.MatchString(key.text) { // it is not shown, since it may be the key itself
			c.addf(key.line, "api_key_env takes the name of a variable, such as MY_KEY, without a $")
		}
		to := fmt.Sprintf("the provider of %q", m.Name.text)
		if m.BaseURL.text != "" {
			to = fmt.Sprintf("%q", c.address(m.BaseURL))
		}
		c.need(key.line, "read the variable %q and send it as a key to %s", key.text, to)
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

// turnsOff reports whether the settings say false to a key whose value is given.
func (s *contextSpec) turnsOff(key string, value bool) bool { return s.sets(key) && !value }

// resets returns the fields of [policy.Config] that the settings put back to their defaults.
func (s *contextSpec) resets() (fields []string) {
	for field, reset := range map[string]bool{
		"DisableAutoCompact":     s.AutoCompact,
		"DisableRedaction":       s.RedactSensitive,
		"ConversationCompaction": s.turnsOff("conversation_compaction", s.ConversationCompaction),
		"MonitorPath":            s.turnsOff("monitor_enabled", s.MonitorEnabled),
		"RedactEmails":           s.turnsOff("redact_emails", s.RedactEmails),
	} {
		if reset {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}

// inheritMonitor completes the pair of keys that are one setting in Go, from the
// nearest settings that have the other key. It reports whether any has monitor_enabled.
func (s *contextSpec) inheritMonitor(outer []*contextSpec) (switched bool) {
	switched = s.sets("monitor_enabled")
	if !switched && !s.sets("monitor_path") {
		return false
	}
	for _, o := range slices.Backward(outer) {
		if !switched && o.sets("monitor_enabled") {
			s.MonitorEnabled, switched = o.MonitorEnabled, true
		}
		s.MonitorPath = cmp.Or(s.MonitorPath, o.MonitorPath)
	}
	return switched
}

// context checks settings that override those of outer, and returns all of them.
func (c *checker) context(s *contextSpec, outer []*contextSpec) []*contextSpec {
	if s.line == 0 {
		return outer
	}
	if s.turnsOff("redact_sensitive", s.RedactSensitive) {
		c.need(s.lineOf("redact_sensitive"), "turn redaction off, so that secrets can reach logs, events and snapshots")
	}
	switched := s.inheritMonitor(outer)
	switch path := s.MonitorPath; {
	case s.MonitorEnabled && path.text == "":
		c.addf(s.lineOf("monitor_enabled"), "monitor_enabled needs a monitor_path beside it")
	case s.MonitorEnabled:
		c.need(path.line, "write to the file %q", path.text)
	case path.text != "" && !switched:
		c.addf(path.line, `monitor_path does nothing without "monitor_enabled: true"`)
	}
	if s.CompactThreshold > 1 {
		c.addf(s.lineOf("compact_threshold"), "compact_threshold is a share, such as 0.8, and at most 1")
	}
	for _, pattern := range s.RedactPatterns {
		c.add(s.lineOf("redact_patterns"), checkPattern(pattern))
	}
	c.model(s.SummaryModel)
	return append(slices.Clip(outer), s)
}

func checkPattern(pattern string) error {
	tooLarge := fmt.Errorf("the pattern %.40q is too large; split it, or repeat less", pattern)
	if len(pattern) > maxPatternSize {
		return tooLarge
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err == nil && len(program.Inst) > maxPatternSize {
		return tooLarge
	}
	return err
}

// limits asks before a run may spend more than by default. The limit on tokens bounds what the others allow.
func (c *checker) limits(l *limitsSpec) {
	defaults, err := policy.Limits{}.Resolve()
	c.add(l.line, err)
	switch tokens := int(l.Tokens); {
	case tokens == policy.Unlimited:
		c.need(l.lineOf("tokens"), "spend any number of tokens")
	case tokens > defaults.Tokens:
		c.need(l.lineOf("tokens"), "spend up to %d tokens, where the default is %d", tokens, defaults.Tokens)
	}
}
