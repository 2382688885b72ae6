package mcp

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/llm"
)

// minSecret is the length below which a value, such as "1" or "debug", is too common to hide.
const minSecret = 8

// given returns the words of the values in Env and Headers, since "Bearer KEY" is echoed as KEY too.
func (s Server) given() (words []string) {
	for _, secrets := range []map[string]llm.Secret{s.Env, s.Headers} {
		for _, secret := range secrets {
			words = append(words, strings.Fields(secret.Reveal())...)
		}
	}
	return words
}

var wordOrPath = regexp.MustCompile(`^(?:[A-Za-z]+$|/)`)

// keys recognises what the server was given, but for such settings as its results may well mention.
func (s Server) keys() (*redact.Redactor, error) {
	return hiding(slices.DeleteFunc(s.given(), wordOrPath.MatchString))
}

// redactor hides what the server was entrusted with, which its errors may echo.
func (s Server) redactor() (*redact.Redactor, error) {
	values := s.given()
	if u, err := url.Parse(s.URL); err == nil {
		values = append(values, u.RequestURI())
	}
	for _, variable := range s.inherited() {
		if name, value, _ := strings.Cut(variable, "="); name != "PATH" && name != "HOME" {
			values = append(values, value)
		}
	}
	return hiding(values)
}

func hiding(values []string) (*redact.Redactor, error) {
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) < minSecret })
	for i, value := range values {
		values[i] = regexp.QuoteMeta(strings.ToValidUTF8(value, "\uFFFD"))
	}
	return redact.New(redact.Config{Patterns: values})
}
