package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"strings"
)

//go:embed page
var files embed.FS

// scripts are joined into one module, in this order.
var scripts = []string{"dom.js", "run.js", "place.js", "summary.js", "conversation.js", "agents.js", "chart.js", "items.js", "transcript.js", "agent.js", "page.js"}

// A document is the page as it is being written. It uses no template package:
// those call methods by name, so the linker would keep every method of the program.
type document struct {
	w    io.Writer
	tail string
	err  error // the first
}

func beginDocument(w io.Writer, title string) *document {
	style, script := read("page.css"), read(scripts...)
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; " +
		"style-src " + source(style) + "; script-src " + source(script)
	// A replacer makes one pass, so nothing in the title is taken for a slot.
	slots := strings.NewReplacer("{{policy}}", policy, "{{title}}", html.EscapeString(title), "{{style}}", style, "{{script}}", script)
	head, tail, _ := strings.Cut(read("page.html"), "{{data}}")

	d := &document{w: w, tail: slots.Replace(tail)}
	d.write(slots.Replace(head))
	return d
}

// data adds a value for the page's script to read. JSON is marshalled with <, > and
// & escaped, so no text in it can end its element or open a comment.
func (d *document) data(id string, value any) {
	d.write(`<script type="application/json" id="` + id + `">`)
	if d.err == nil {
		d.err = json.NewEncoder(d.w).Encode(value)
	}
	d.write("</script>\n")
}

func (d *document) end() error {
	d.write(d.tail)
	return d.err
}

func (d *document) write(markup string) {
	if d.err == nil {
		_, d.err = io.WriteString(d.w, markup)
	}
}

// read joins files of the page as a browser hashes them, even from a checkout with CRLF line ends.
func read(names ...string) string {
	var b strings.Builder
	for _, name := range names {
		content, err := files.ReadFile("page/" + name)
		if err != nil {
			panic(err) // they are compiled in
		}
		b.Write(content)
	}
	return strings.ReplaceAll(b.String(), "\r\n", "\n")
}

// source returns the expression by which a content security policy allows inline code.
func source(code string) string {
	sum := sha256.Sum256([]byte(code))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
