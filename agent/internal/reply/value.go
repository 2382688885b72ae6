package reply

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/internal/plain"
)

const fence = "```"

// looksLikeJSON tells the start of a value from a bracket in prose.
var looksLikeJSON = lazy.Regexp(`^(\{\s*["'\n]|\{\s*\w+\s*:|\[\s*["'{\n]|\[\s*-?[\d.]+\s*,)`)

// courtesies are the words with which a model hands a value over. No sentence made of them
// takes it back. Any other word might, in ways and languages that no list could hold.
var courtesies = strings.Fields(`sure ok okay certainly of course done here below is are s it they that this the a my your you i me for in on as
	based after requested following final all answer result results output response json list files items plan verdict report review analysis findings
	hope helps let know if need anything else more thanks`)

// Value returns the JSON value that an answer gives, if match accepts it. A fence
// or words of courtesy around it are left out. If the answer might mean another value,
// or none, the error says so in words for the model.
func Value(answer string, match func([]byte) error) (string, error) {
	value := unfenced(answer)
	if !json.Valid([]byte(value)) {
		var err error
		value, err = valueAmongWords(plain.TrimStart(answer))
		if err != nil {
			return "", err
		}
	}
	if key, found := repeatedKey(gjson.Parse(value)); found {
		return "", fmt.Errorf("it gives %.60q twice", key)
	}
	return value, match([]byte(value))
}

func valueAmongWords(answer string) (string, error) {
	spans, err := scan(answer)
	if err != nil {
		return "", fmt.Errorf("not valid JSON: %w", err)
	}
	if len(spans) == 0 {
		return "", errors.New("it holds no JSON")
	}
	value := answer[spans[0].from:spans[0].to]
	isGap := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(".,:!'’`*#<>/", r) }
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(answer, value, " "), isGap) {
		if !slices.Contains(courtesies, strings.ToLower(word)) {
			return "", errors.New("there is more in it than one JSON value, which leaves in doubt what you mean: give the JSON alone")
		}
	}
	return value, nil
}

// A span is where a list or an object stands in a text.
type span struct{ from, to int }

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
	text = strings.TrimSpace(plain.TrimStart(text))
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
