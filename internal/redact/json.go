package redact

import (
	"encoding/json"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
)

// maxLayers is how often JSON within a JSON string is decoded. Deeper text is
// searched as it stands.
const maxLayers = 4

// isJSON reports whether s is an object, an array or a string, or lines of them.
func isJSON(s string) bool {
	s = strings.Trim(s, " \t\r\n")
	if s == "" || !strings.ContainsAny(s[:1], `{["`) {
		return false
	}
	if json.Valid([]byte(s)) {
		return true
	}
	for line := range strings.Lines(s) {
		if !json.Valid([]byte(line)) {
			return false
		}
	}
	return true
}

// json redacts the strings and numbers of valid JSON, and changes no other byte.
func (p *pass) json(s string, layers int) string {
	var edits []edit
	named := ordinary         // what the last key says of its value, or of the items of its array
	key, pair := "", ordinary // in {"name": "PASSWORD", "value": "v"}, the name speaks for the value
	for start, end := 0, 0; start < len(s); start = end {
		var value string
		switch c := s[start]; {
		case c == '"':
			end = closingQuote(s, start+1, '"', 0) + 1
			value = unquote(s[start:end])
		case c == '-' || isDigit(c):
			end = skip(s, start, "+-.")
			value = s[start:end]
		default:
			end++
			if c == '{' || c == '}' {
				named, pair = ordinary, ordinary
			}
			continue
		}

		isKey := strings.HasPrefix(strings.TrimLeft(s[end:], " \t\r\n"), ":")
		clean := Placeholder
		if isKey || !named.covers(value) {
			clean = p.redact(value, layers+1)
		} else {
			p.hidden = append(p.hidden, value)
		}
		switch {
		case isKey && endsIn(value, "value"):
			key, named = value, max(pair, secrecyOf(value))
		case isKey:
			key, named = value, secrecyOf(value)
		case (endsIn(key, "name") || endsIn(key, "key")) && !strings.Contains(value, " "):
			pair = secrecyOf(value)
		}
		if clean != value {
			edits = append(edits, edit{start, end, plain.Quote(clean)})
		}
	}
	return apply(s, edits)
}

func endsIn(s, word string) bool { return strings.EqualFold(s[max(0, len(s)-len(word)):], word) }

func unquote(literal string) string {
	value := literal[1 : len(literal)-1]
	if strings.Contains(value, `\`) {
		var decoded string
		_ = json.Unmarshal([]byte(literal), &decoded) // the literal is valid
		return decoded
	}
	return value
}
