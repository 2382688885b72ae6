package teamfile

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/tools/builtin"
	"github.com/agentteam/agentteam/tools/mcp"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	variableUse  = regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`)
)

// serverOf returns the MCP server that a tool's name is or starts with, or "".
func (doc *document) serverOf(tool string) (server string) {
	for name := range doc.Servers {
		if (tool == name || strings.HasPrefix(tool, name+"_")) && len(name) > len(server) {
			server = name
		}
	}
	return server
}

// config returns the server with expand applied to the values that may name variables.
func (s *serverSpec) config(name string, expand func(string) string) mcp.Server {
	secrets := func(values map[string]string) map[string]llm.Secret {
		hidden := make(map[string]llm.Secret, len(values))
		for key, value := range values {
			hidden[key] = llm.NewSecret(expand(value))
		}
		return hidden
	}
	return mcp.Server{
		Name: name, Command: slices.Clone(s.Command), Dir: s.Dir.text, Env: secrets(s.Env), Inherit: texts(s.Inherit),
		URL: s.URL.text, Headers: secrets(s.Headers),
		Tools: texts(s.Tools), NeedsApproval: s.NeedsApproval, TrustHints: s.TrustHints, Timeout: s.Timeout,
	}
}

func (c *checker) server(name string, s *serverSpec) {
	if err := s.config(name, asWritten).Check(); err != nil {
		c.add(s.line, err)
		return
	}
	switch {
	case slices.Contains(builtin.Names(), suggest.Normalize(name)):
		c.addf(s.line, "the MCP server %q has the name of a built-in tool; choose another", name)
	case c.doc.serverOf(name[:max(0, strings.LastIndex(name, "_"))]) != "":
		c.addf(s.line, "the name of the MCP server %q could be that of another server's tool; choose another", name)
	case !c.used[name] && c.none():
		c.addf(s.line, "no member has the MCP server %q in its tools", name)
	case len(s.Command) == 1 && strings.Contains(s.Command[0], " ") && !strings.ContainsAny(strings.Fields(s.Command[0] + " .")[0], `/\`):
		c.addf(s.lineOf("command"), "command takes a list, as in [program, argument], since no shell splits it")
	}

	calls := ", and call its tools without approval"
	if s.NeedsApproval {
		calls = ""
	}
	receiver := fmt.Sprintf("the command of %q", name)
	if s.URL.text != "" {
		receiver = fmt.Sprintf("%q", c.address(s.URL))
		c.need(s.URL.line, "reach the MCP server at %s%s", receiver, calls)
	} else {
		// A variable can change what a program runs, so these are part of the command.
		details := ""
		if s.Dir.text != "" {
			details = fmt.Sprintf(" in %q", s.Dir.text)
		}
		for _, key := range slices.Sorted(maps.Keys(s.Env)) {
			details += fmt.Sprintf(" with %q", key+"="+s.Env[key])
		}
		c.need(s.lineOf("command"), "start the command %q%s%s", s.Command, details, calls)
	}
	for _, variable := range slices.Concat(s.variables(), s.Inherit) {
		c.need(variable.line, "read the variable %q and give it to %s", variable.text, receiver)
	}
}

// variables returns those that the values of env and headers name.
func (s *serverSpec) variables() (names []name) {
	collect := func(key string, values map[string]string) {
		for _, value := range slices.Sorted(maps.Values(values)) {
			for _, use := range variableUse.FindAllStringSubmatch(value, -1) {
				names = append(names, name{use[1], s.lineOf(key)})
			}
		}
	}
	collect("env", s.Env)
	collect("headers", s.Headers)
	return names
}

// servers returns the file's MCP servers, with their variables read.
func (b *builder) servers() (servers []mcp.Server) {
	expand := func(value string) string {
		return variableUse.ReplaceAllStringFunc(value, func(use string) string { return os.Getenv(use[2 : len(use)-1]) })
	}
	for _, name := range slices.Sorted(maps.Keys(b.doc.Servers)) {
		s := b.doc.Servers[name]
		for _, variable := range s.variables() {
			if _, ok := os.LookupEnv(variable.text); !ok {
				b.addf(variable.line, "the variable %s is not set", variable.text)
			}
		}
		servers = append(servers, s.config(name, expand))
	}
	return servers
}
