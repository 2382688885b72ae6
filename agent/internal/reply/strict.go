package reply

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/lazy"
)

// looseToken matches the parts of a Python or JavaScript literal that JSON may spell otherwise.
var looseToken = lazy.Regexp(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|,\s*[}\]]|[A-Za-z_]\w*(?:\s*:)?`)

var pythonWords = map[string]string{"True": "true", "False": "false", "None": "null"}

// strict respells a literal as JSON: its quotes, bare keys, trailing commas, Python's
// constants, and line breaks inside strings. It never supplies a missing end.
func strict(text string) string {
	if json.Valid([]byte(text)) {
		return text
	}
	return looseToken().ReplaceAllStringFunc(text, func(token string) string {
		key, isKey := strings.CutSuffix(token, ":")
		switch {
		case token[0] == '"', token[0] == '\'':
			return requoted(token[1 : len(token)-1])
		case token[0] == ',':
			return token[1:]
		case isKey:
			return `"` + strings.TrimSpace(key) + `":`
		case pythonWords[token] != "":
			return pythonWords[token]
		}
		return token
	})
}

// requoted returns the inside of a string literal in JSON's quotes. An escape that
// JSON lacks stays invalid, since "C:\dir\new" has more than one reading.
func requoted(inside string) string {
	var b strings.Builder
	b.WriteByte('"')
	for i := 0; i < len(inside); i++ {
		switch char := inside[i]; {
		case char == '\\':
			i++
			if inside[i] != '\'' {
				b.WriteByte(char)
			}
			b.WriteByte(inside[i])
		case char == '"', char < ' ':
			fmt.Fprintf(&b, `\u%04x`, char)
		default:
			b.WriteByte(char)
		}
	}
	b.WriteByte('"')
	return b.String()
}
