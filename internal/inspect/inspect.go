// Package inspect prints a stored run: its agents, the context of one of them, or
// the exact request of one step. What it prints is redacted and safe for a terminal.
package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/internal/inspect/history"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
)

// Options say what to show. The zero value is an overview of the run.
type Options struct {
	Agent string // its path; a step needs none if the run has only one agent
	Step  int    // counted from 1
	JSON  bool
}

// Write prints what the options choose of a run.
func Write(ctx context.Context, w io.Writer, store memory.Store, runID string, o Options) error {
	run, err := history.Open(ctx, store, runID)
	if err != nil {
		return err
	}
	if o.Step != 0 && o.Agent == "" {
		if len(run.Agents) != 1 {
			return errors.New("the run has several agents, so a step needs the name of one")
		}
		o.Agent = run.Agents[0].Path
	}
	switch {
	case o.Step != 0:
		request, err := run.Request(ctx, o.Agent, o.Step)
		if err != nil {
			return err
		}
		return show(w, o, request, (*page).request)
	case o.Agent != "":
		agent, err := run.Agent(ctx, o.Agent)
		if err != nil {
			return err
		}
		return show(w, o, agent, (*page).agent)
	}
	return show(w, o, run, (*page).overview)
}

func show[T any](w io.Writer, o Options, value *T, layout func(*page, *T)) error {
	var p page
	if !o.JSON {
		layout(&p, value)
		_, err := io.WriteString(w, plain.Text(p.String()))
		return err
	}
	encoder := json.NewEncoder(&p)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(w, escapeControls(p.String()))
	return err
}

// escapeControls escapes the characters that JSON allows in a string and a terminal obeys.
func escapeControls(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
