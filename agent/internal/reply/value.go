package reply

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"
)

const fence = "```"

var (
	// looksLikeJSON tells the start of a value from a bracket in prose.
	looksLikeJSON = pattern(`^(\{\s*["'\n]|\{\s*\w+\s*:|\[\s*["'{\n]|\[\s*-?[\d.]+\s*,)`)

	sentenceEnd   = pattern("(^|[\n:.!>：。]|```\\w*)$")
	sentenceStart = pattern("^\\.?[ \t\r]*($|\n|```|</)|^\\.? +\\p{Lu}")

	// hedge finds words that make the value beside them an illustration or a stand-in.
	hedge = pattern(`(?i)\b(could ?n[o'’]t|can ?not|can['’]t|unable|failed to|example|placeholder|hypothetical|would (be|look))\b`)
)

// Value returns the JSON value that an answer gives, if match accepts it. A fence
// or a few words around it are left out. If the answer might mean another value,
// or none, the error says so in words for the model.
func Value(answer string, match func([]byte) error) (string, error) {
	value := unfenced(answer)
	if !json.Valid([]byte(value)) {
		var err error
		value, err = valueAmongWords(answer, match)
		if err != nil {
			return "", err
		}
	}
	if key, found := repeatedKey(gjson.Parse(value)); found {
		return "", fmt.Errorf("it gives %.60q twice", key)
	}
	return value, match([]byte(value))
}

func valueAmongWords(answer string, match func([]byte) error) (string, error) {
	spans, err := scan(answer)
	if err != nil {
		return "", fmt.Errorf("not valid JSON: %w", err)
	}
	var value string
	var words strings.Builder
	var apart bool
	end := 0
	for _, s := range spans {
		text, alone := answer[s.from:s.to], s.standsApart(answer)
		if !alone && match([]byte(text)) != nil {
			continue // such as the [1] of a footnote
		}
		if value != "" && compact(text) != compact(value) {
			return "", errors.New("it holds more than one value")
		}
		words.WriteString(answer[end:s.from])
		value, apart, end = text, apart || alone, s.to
	}
	words.WriteString(answer[end:])

	switch {
	case value == "":
		return "", errors.New("it holds no JSON")
	case !apart, len(compact(value)) == len("[]"), hedge().MatchString(words.String()):
		return "", errors.New("the words around the JSON leave in doubt whether it is the answer")
	}
	return value, nil
}

// A span is where a list or an object stands in a text.
type span struct{ from, to int }

// standsApart reports whether the value is outside any sentence.
func (s span) standsApart(text string) bool {
	const context = 16 // bytes, enough for a fence and its language
	before := strings.TrimRight(text[:s.from], " \t")
	return sentenceEnd().MatchString(before[max(0, len(before)-context):]) && sentenceStart().MatchString(text[s.to:])
}

// scan finds the outermost lists and objects in text. A broken one is an error,
// lest a part of it pass for the whole: [io.ErrUnexpectedEOF] if it only lacks its end.
func scan(text string) (spans []span, err error) {
	for at := 0; ; {
		next := strings.IndexAny(text[at:], "{[")
		if next < 0 {
			return spans, nil
		}
		at += next
		var value json.RawMessage
		err := json.NewDecoder(strings.NewReader(text[at:])).Decode(&value)
		syntax, _ := errors.AsType[*json.SyntaxError](err)
		switch {
		case err == nil:
			spans = append(spans, span{at, at + len(value)})
			at += len(value)
		case syntax == nil || looksLikeJSON().MatchString(text[at:]):
			return spans, err
		default:
			at += max(int(syntax.Offset)-1, 1)
		}
	}
}

// endsInsideValue reports whether text is sound JSON so far, but stops before its end.
func endsInsideValue(text string) bool {
	_, err := scan(text)
	return errors.Is(err, io.ErrUnexpectedEOF)
}

// unfenced returns text without a code fence around the whole of it.
func unfenced(text string) string {
	text = strings.TrimSpace(text)
	inner, opened := strings.CutPrefix(text, fence)
	inner, closed := strings.CutSuffix(inner, fence)
	if !opened || !closed {
		return text
	}
	if language, code, found := strings.Cut(inner, "\n"); found && !strings.ContainsAny(language, `{["`) {
		return strings.TrimSpace(code)
	}
	return strings.TrimSpace(strings.TrimPrefix(inner, "json"))
}

func compact(value string) string { return gjson.Get(value, "@ugly").Raw }

// repeatedKey finds a key that one object gives two different values.
func repeatedKey(value gjson.Result) (key string, found bool) {
	if value.Type != gjson.JSON {
		return "", false
	}
	seen := map[string]string{}
	value.ForEach(func(name, member gjson.Result) bool {
		if value.IsObject() {
			if earlier, ok := seen[name.Str]; ok && earlier != member.Raw {
				key, found = name.Str, true
				return false
			}
			seen[name.Str] = member.Raw
		}
		key, found = repeatedKey(member)
		return !found
	})
	return key, found
}
