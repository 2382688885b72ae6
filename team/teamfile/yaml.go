package teamfile

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentteam/agentteam/internal/plain"
)

// problemWidth is how much of the parser's message is shown, since it may quote the file.
const problemWidth = 200

const curlyQuotes = "“”‘’„"

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	yamlError  = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	oddSpace   = regexp.MustCompile(`^[ -]*(?:"?\w+"?:)?[\x{A0}\x{2000}-\x{200B}\x{202F}\x{3000}]`)
)

// readYAML returns the file's one document, if it is within the limits.
func readYAML(data []byte, faults *faults) *yaml.Node {
	if len(data) > MaxBytes {
		faults.addf(0, "the file is larger than the limit of %s bytes", plain.Number(MaxBytes))
		return nil
	}
	text := readText(data, faults)
	if !faults.none() {
		return nil
	}

	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			faults.addf(0, "the file is empty; a team needs members")
			return nil
		case errors.Is(err, io.EOF):
			if size := (expansion{faults: faults}); !size.measure(root, 1) {
				return nil
			}
			return root
		case err != nil:
			explainSyntax(err, text, faults)
			return nil
		case len(doc.Content) == 0 || isNull(doc.Content[0]):
		case root != nil:
			faults.addf(doc.Line, "a second document starts here; a file holds one team")
			return nil
		default:
			root = doc.Content[0]
		}
	}
}

// readText returns the file as UTF-8 that a YAML parser reads as its author meant.
func readText(data []byte, faults *faults) string {
	data, _, err := transform.Bytes(xunicode.BOMOverride(xunicode.UTF8.NewDecoder()), data)
	faults.add(0, err)
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	for i, line := range strings.Split(text, "\n") {
		switch {
		case strings.ContainsAny(line, "\x00\uFFFD"):
			faults.addf(i+1, "this is not UTF-8 text; save the file as UTF-8")
		case oddSpace.MatchString(line):
			faults.addf(i+1, "there is a non-breaking or other special space here; type a plain one")
		case strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' || r == unicode.MaxASCII }):
			faults.addf(i+1, "there is a control character here; delete it")
		default:
			continue
		}
		return ""
	}
	if !json.Valid([]byte(text)) {
		return text
	}
	// JSON is YAML, but for its tabs and its way of escaping an emoji.
	return jsonString.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", " "), func(literal string) string {
		var s string
		_ = json.Unmarshal([]byte(literal), &s) // the whole text is valid
		return strconv.QuoteToASCII(s)
	})
}

// explainSyntax adds the likely cause to the parser's own message.
func explainSyntax(err error, text string, faults *faults) {
	parts := yamlError.FindStringSubmatch(err.Error())
	if parts == nil {
		faults.add(0, err)
		return
	}
	line, _ := strconv.Atoi(parts[1])
	problem, lines := plain.Opening(parts[2], problemWidth), strings.Split(text, "\n")
	if strings.Contains(problem, "max depth") {
		faults.addf(line, tooDeep, maxDepth)
		return
	}
	for i, text := range lines {
		if strings.HasPrefix(text, "```") {
			faults.addf(i+1, "this is a Markdown fence; delete it, and the one that closes it")
			return
		}
		if strings.HasPrefix(strings.TrimSpace(text), "//") && i <= line {
			faults.addf(i+1, "a comment starts with #, not //")
			return
		}
	}
	// The parser may name the line on which the enclosing value begins.
	for i := max(line-1, 0); i < len(lines); i++ {
		if rest := strings.TrimLeft(lines[i], " "); strings.HasPrefix(rest, "\t") && i <= line+1 {
			faults.addf(i+1, "this line is indented with a tab; YAML needs spaces")
			return
		}
		if strings.ContainsAny(lines[i], curlyQuotes) && i <= line {
			faults.addf(i+1, "%s; if the curly quotes here enclose a value, type straight ones", problem)
			return
		}
	}
	if strings.Contains(problem, "mapping values are not allowed") {
		problem += `; check the indentation, and put quotes around a text that holds ": "`
	}
	faults.addf(line, "%s", problem)
}

const tooDeep = "values are nested more than %d deep, or an alias holds itself"

// An expansion measures a document with its aliases written out, and stops at the first limit.
type expansion struct {
	*faults
	values, bytes int
}

func (e *expansion) measure(n *yaml.Node, depth int) bool {
	line := n.Line
	n = resolved(n)
	e.values, e.bytes = e.values+1, e.bytes+len(n.Value)
	switch {
	case depth > maxDepth:
		e.addf(line, tooDeep, maxDepth)
	case e.values > maxValues:
		e.addf(line, "with its aliases written out, the file has more than %s values", plain.Number(maxValues))
	case e.bytes > maxTextBytes:
		e.addf(line, "with its aliases written out, the file has more than %s bytes of text", plain.Number(maxTextBytes))
	}
	for _, inner := range n.Content {
		if !e.none() || !e.measure(inner, depth+1) {
			break
		}
	}
	return e.none()
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }
