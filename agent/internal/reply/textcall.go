package reply

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/internal/plain"
)

var (
	// callMarkup matches a token with which a chat template opens a call, and the
	// start of the call itself, which a mere mention of the token lacks.
	callMarkup = anchored(
		`(?:<(?:\w+:)?(?:tool_?calls?|tool_use|tool_code|function_?calls?)>|<start_function_call>|\[TOOL_(?:CALLS|REQUEST)\]|`+
			`<[|｜](?:tool[_▁]calls?[\w▁]*|python_tag|python_start|START_ACTION|DSML)[|｜]?>?)`+
			`(?:\s*(?:[{\[]|<[^/])|\s*[\w.:-]+(?:[{\[(<>]|\s*\n\s*[{<]))`,
		`<function[= ](?:name=)?"?[\w.-]+"?>\s*[{<]`,
		`<(?:\w+:)?invoke name="`,
		`=functions\.[\w-]+\s*(?:<\||json|\{)`, // after "to"
	)

	// These forms are calls only if they name a tool, which their groups hold. The
	// first make up a reply or its last line, and the others start a line.
	wholeCall = anchored(`\[?(?:print\()?([\w.-]+)\(\s*(?:(?:\w+\s*=|[{"']).*)?\)\]?$`, `([\w.-]+)\s*\{\s*".*\}$`)
	lineCall  = anchored(
		`Action: *([\w.-]+)\s*\nAction Input:`, `<([\w-]+)>\s*[<{]`, `\[(?:Calling tool|Tool call):? ([\w.-]+)`, `functools\[\{"name": ?"([\w.-]+)"`,
		`(?:<\w+>\s*)?<tool_name>([\w.-]+)<`,
	)
	// namedCall is one too: JSON, however it goes on or is broken.
	namedCall = anchored(`(?:<\w+>\s*)?\[?\s*\{\s*["']name["']:\s*["']([\w.-]+)["'],\s*["'](?:arguments|parameters)["']`)
)

func anchored(forms ...string) func() *regexp.Regexp {
	return lazy.Regexp(`(?is)^(?:` + strings.Join(forms, "|") + `)`)
}

const (
	markupBytes  = 200 // within which the start of a call shows
	mostMentions = 100 // a text that quotes markup more often is about it
)

// IsCall reports whether text is a tool call that the server did not recognise as
// one. Markup that an answer quotes or explains is not. isTool says whether a name
// is that of a tool.
func IsCall(text string, isTool func(name string) bool) bool {
	text = strings.TrimSpace(plain.TrimStart(text))
	if json.Valid([]byte(text)) {
		return endsInJSONCall(text, isTool)
	}
	if hasCallMarkup(text, isTool) {
		return true
	}
	if _, code, _ := strings.Cut(text, "\n"); strings.HasPrefix(text, fence) && namesTool(namedCall(), code, isTool) {
		return true // an answer that quotes a call does not open with it
	}
	body, fenced := strings.CutSuffix(text, fence)
	at := strings.LastIndex(body, fence)
	if !fenced || at < 0 {
		return endsInJSONCall(text, isTool)
	}
	code := unfenced(text[at:])
	switch {
	case strings.HasPrefix(text[at:], fence+"tool_c"): // tool_code or tool_call
		return true
	case at == 0:
		return hasCallMarkup(code, isTool) || endsInJSONCall(code, isTool)
	}
	return endsInJSONCall(code, isTool)
}

func namesTool(form *regexp.Regexp, text string, isTool func(string) bool) bool {
	groups := form.FindStringSubmatch(text)
	return groups != nil && isTool(strings.Join(groups[1:], ""))
}

func hasCallMarkup(text string, isTool func(string) bool) bool {
	for at, mentions := 0, 0; at < len(text) && mentions < mostMentions; at++ {
		ahead := text[at:min(at+markupBytes, len(text))]
		startsLine, startsToken := at == 0 || text[at-1] == '\n', strings.IndexByte("<[=", text[at]) >= 0
		namesOne := startsLine && (namesTool(lineCall(), ahead, isTool) || namesTool(namedCall(), ahead, isTool))
		if namesOne || startsToken && callMarkup().MatchString(ahead) {
			if !inCode(text[:at]) {
				return true
			}
			mentions++
		}
	}
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	return namesTool(wholeCall(), text, isTool) || namesTool(wholeCall(), lastLine, isTool)
}

// endsInJSONCall reports whether text ends in JSON that names a tool and gives it arguments.
func endsInJSONCall(text string, isTool func(string) bool) bool {
	spans, _ := scan(text) // what came before a broken value is still of use
	if len(spans) == 0 || spans[len(spans)-1].to != len(text) {
		return false
	}
	call := gjson.Parse(text[spans[len(spans)-1].from:])
	for _, wrapper := range []string{"tool_calls", "0", "tool_call", "function_call", "function"} {
		if inner := call.Get(wrapper); inner.Type == gjson.JSON {
			call = inner
		}
	}
	name := firstOf(call, "name", "tool", "tool_name", "function", "action")
	return firstOf(call, argumentKeys...).Exists() && !call.Get("description").Exists() && isTool(name.Str)
}

// argumentKeys are the names under which a call's arguments are wrapped.
var argumentKeys = []string{"arguments", "parameters", "args", "params", "input", "tool_input", "action_input", "kwargs", "properties"}

func firstOf(object gjson.Result, keys ...string) gjson.Result {
	for _, key := range keys {
		if value := object.Get(key); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}
