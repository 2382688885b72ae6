package mcp

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"time"

	"github.com/agentteam/agentteam/llm"
)

// A Server says how to reach one MCP server: by a Command or at a URL.
type Server struct {
	// Name begins the name of each of its tools: "github" offers "github_search".
	Name string

	// Command is a program and its arguments, spoken to over standard input and
	// output. Its environment is Env and Inherit and nothing else, not even PATH.
	Command []string
	Dir     string                // where it runs; empty for the current folder
	Env     map[string]llm.Secret // variables to set
	Inherit []string              // names of this process's variables to pass on

	// URL is a streamable HTTP or an HTTP+SSE endpoint. Headers go to its host and to no other.
	URL     string
	Headers map[string]llm.Secret

	Tools         []string      // the ones to use, by the server's own names; empty for all
	NeedsApproval bool          // a person decides on each call
	TrustHints    bool          // a tool that the server calls read-only or idempotent may run again after a crash
	Timeout       time.Duration // of each call; zero for two minutes, negative for none
}

var serverName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]{0,31}$`)

// Check reports what is wrong with s, without starting or reaching it.
func (s Server) Check() error {
	if err := s.check(); err != nil {
		return fmt.Errorf("MCP server %q: %w", s.Name, err)
	}
	return nil
}

func (s Server) check() error {
	switch {
	case !serverName.MatchString(s.Name):
		return errors.New("a name must be 1 to 32 ASCII letters, digits, underscores or hyphens, and start with a letter")
	case (len(s.Command) == 0) == (s.URL == ""):
		return errors.New("give either a command or a URL")
	case s.URL == "" && len(s.Headers) > 0:
		return errors.New("headers are for a URL; a command takes environment variables")
	case s.URL == "":
		return nil
	case s.Dir != "" || len(s.Env) > 0 || len(s.Inherit) > 0:
		return errors.New("a folder and environment variables are for a command; a URL takes headers")
	}
	if u, err := url.Parse(s.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("the URL must be of the form https://host/path") // it may hold a key, so it is not shown
	}
	return nil
}
