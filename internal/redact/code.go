package redact

import (
	"slices"
	"strings"
)

// Source code has a secret's name on many lines and the secret on few. What is taken
// for one is hidden in the whole run, so a mistake about []byte is felt everywhere.

const (
	openers = "([{"
	closers = ")]}"
)

// keywords stand where a value would, in source code and in schemas.
var keywords = strings.Fields(`true false null nil none undefined required missing | |- > >- ** // … %s %v %w %q
	str &str string string? text bytes bool boolean secretstr optional[str]
	async await break fallthrough func function lambda new return yield`)

// isStandIn reports whether value only stands where a secret would: a type, a
// keyword, or a reference to a variable.
func isStandIn(value string) bool {
	if value == "" || slices.Contains(keywords, strings.ToLower(strings.TrimRight(value, "):"))) {
		return true
	}
	variable, isVariable := strings.CutPrefix(value, "$")
	return isVariable && strings.Trim(variable, "{}_ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" || strings.HasPrefix(value, Placeholder)
}

// isCode reports whether an unquoted value, given with the rest of its line, is a type
// or an expression that fetches a secret.
func isCode(line string, named secrecy) bool {
	line, isSlice := strings.CutPrefix(strings.TrimLeft(line, "&*"), "[]")
	end := skip(line, 0, "._")
	name, rest := line[:end], line[end:]
	dotted := strings.Contains(strings.Trim(name, "."), ".")
	switch {
	case !isIdentifier(name):
		return false
	case isSlice:
		return true
	case startsWithAny(rest, openers):
		return (dotted || !isCapital(name[0])) && isArguments(rest)
	case isCapital(name[0]), strings.Trim(firstWord(rest), ",;"+closers) != "", named > doubtful && secrecyOfEnd(name) == ordinary:
		return false
	}
	// As in "Password: cfg.Password,". But my.secret and supersecret are passwords.
	isField := dotted && (isMixed(name) || strings.HasPrefix(name, "self.") || strings.HasPrefix(name, "this."))
	return isField || (dotted || isMixed(name)) && startsWithAny(rest, ",;)")
}

func firstWord(line string) string {
	word, _, _ := strings.Cut(strings.TrimSuffix(line, "\r"), " ")
	return word
}

// isIdentifier tells a name that a programmer chose from a generated one, of which most is capitals and digits.
func isIdentifier(name string) bool {
	const rareIn = 3
	return name != "" && !isDigit(name[0]) && capitalsAndDigits(name)*rareIn <= len(name)
}

// isArguments reports whether the bracket that line starts with closes as it would in
// code, or is left open for the next line.
func isArguments(line string) bool {
	if strings.ContainsAny(firstWord(line), "!#$%^~@?<>|") || len(line) > 1 && line[0] != '[' && isDigit(line[1]) {
		return false
	}
	depth := 0
	for i := range len(line) {
		switch {
		case startsWithAny(line[i:], openers):
			depth++
		case startsWithAny(line[i:], closers):
			depth--
		}
		if depth == 0 {
			return i+1 == len(line) || startsWithAny(line[i+1:], " \t\r,;.(["+closers)
		}
	}
	line = strings.TrimSpace(line)
	return startsWithAny(line[len(line)-1:], openers+",")
}
