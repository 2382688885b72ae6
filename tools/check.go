package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

// legalName is what every provider accepts.
var legalName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// Check reports why the tool cannot be used, if it cannot. Agents and teams
// check their tools when they are made.
func (t Tool) Check() error {
	if err := t.check(); err != nil {
		return fmt.Errorf("tool %q: %w", t.Name, err)
	}
	return nil
}

func (t Tool) check() error {
	switch {
	case t.err != nil:
		return t.err
	case !legalName.MatchString(t.Name):
		return errors.New("a name must be 1 to 64 ASCII letters, digits, underscores or hyphens")
	case t.Run == nil:
		return errors.New("it has no Run function; make it with tools.New")
	case t.MaxTokens < 0:
		return fmt.Errorf("MaxTokens is %d; use zero for the agent's own cap", t.MaxTokens)
	}
	var schema struct{ Type string }
	if json.Unmarshal(t.Schema, &schema) != nil || schema.Type != "object" {
		return errors.New(`its schema must be JSON with "type": "object"; with tools.New, take a struct as the argument`)
	}
	switch t.Shape {
	case "", StartEnd, Start, Summary, Digest, Table:
		return nil
	}
	return fmt.Errorf("unknown shape %q; use %s, %s, %s, %s or %s", t.Shape, StartEnd, Start, Summary, Digest, Table)
}
