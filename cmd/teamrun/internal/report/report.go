// Package report writes a stored run as one HTML file that needs no network: a
// timeline of its agents, their contexts and compactions, and their transcripts.
//
// The run's text is redacted, travels as JSON, and reaches the page only as text
// nodes. The page's policy allows its own script and style and nothing else.
package report

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/inspect/history"
	"github.com/agentteam/agentteam/memory"
)

var (
	//go:embed page/page.html
	layout string
	//go:embed page/page.css
	style string
	//go:embed page/dom.js
	domScript string
	//go:embed page/chart.js
	chartScript string
	//go:embed page/transcript.js
	transcriptScript string
	//go:embed page/page.js
	pageScript string
)

// Write writes the report of a run, which may still be going on. It holds one
// agent's transcript in memory at a time.
func Write(ctx context.Context, w io.Writer, store memory.Store, runID string) error {
	run, err := history.Open(ctx, store, runID)
	if err != nil {
		return err
	}
	agents := make([]*history.Agent, len(run.Agents))
	for i, a := range run.Agents {
		if agents[i], err = run.Agent(ctx, a.Path); err != nil {
			return err
		}
	}
	page, err := template.New("page").Funcs(template.FuncMap{
		"transcript": func(a *history.Agent) ([]item, error) { return transcript(ctx, store, runID, a) },
	}).Parse(layout)
	if err != nil {
		return err
	}
	css, js := inline(style), inline(domScript+chartScript+transcriptScript+pageScript)
	result := run.Result
	result.Agents = nil
	return page.Execute(w, map[string]any{
		"Policy": "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; " +
			"style-src " + source(css) + "; script-src " + source(js),
		"Style": template.CSS(css), "Script": template.JS(js),
		"Run": result, "Agents": agents,
	})
}

// inline returns code as a browser hashes it, even from a checkout with CRLF line ends.
func inline(code string) string { return strings.ReplaceAll(code, "\r\n", "\n") }

// source returns the expression by which a content security policy allows inline code.
func source(code string) string {
	sum := sha256.Sum256([]byte(code))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
