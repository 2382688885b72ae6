package team

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent"
)

// listSchema is the type of a result that others take their items from, unless its
// writer has a type of its own. Models that are asked for JSON often wrap a list in an object.
const listSchema = `{"description":"The items that another member will work on, one at a time. List every item, and nothing that is not one.",` +
	`"anyOf":[` + itemsSchema + `,{"type":"object","minProperties":1,"maxProperties":1,"additionalProperties":` + itemsSchema + `}]}`

const itemsSchema = `{"type":"array","items":{"not":{"enum":[null,""]}}}`

var (
	errNoList    = errors.New("names no items")
	errNotOne    = errors.New("it is neither a JSON list nor an object with exactly one")
	errMixedText = errors.New("an earlier release stored it as text, of which only some lines are marked as items; start a new run")
)

// typeLists gives the list type to each member that others take their items from, if it has none.
func typeLists(members []Member) {
	sources := map[string]bool{}
	for _, m := range members {
		sources[m.ItemsFrom] = true
	}
	for i := range members {
		if m := &members[i]; sources[m.Role] && !m.typed() {
			m.Output = agent.OutputMatching(json.RawMessage(listSchema))
		}
	}
}

// typed reports whether the member's result is JSON.
func (m *Member) typed() bool {
	return m.Output != nil || m.Func != nil && m.Func.typed || m.Team != nil && m.Team.root.typed
}

// itemsIn returns the items of a typed result: a JSON list, perhaps the one list in an object.
func itemsIn(result string) ([]string, error) {
	data := []byte(result)
	if !json.Valid(data) {
		return itemsInText(result)
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(data, &object) == nil && object != nil {
		lists := slices.DeleteFunc(slices.Collect(maps.Values(object)), func(v json.RawMessage) bool {
			return v[0] != '[' && (string(v) != "null" || len(object) > 1)
		})
		if len(lists) != 1 {
			return nil, errNotOne
		}
		data = lists[0]
	}
	var values []json.RawMessage
	if json.Unmarshal(data, &values) != nil {
		return nil, errNotOne
	}
	items := make([]string, len(values))
	for i, value := range values {
		if json.Unmarshal(value, &items[i]) != nil { // null is an empty item
			items[i] = string(value)
		}
	}
	return items, nil
}

// itemsInText reads a list that was stored before lists were typed. Its items may
// have begun, so they keep the numbers that they had; where a line would be lost, it refuses.
func itemsInText(text string) ([]string, error) {
	if _, fenced, ok := strings.Cut(text, "```json"); ok {
		fenced, _, _ = strings.Cut(fenced, "```")
		return itemsIn(fenced)
	}
	marker := regexp.MustCompile(`^([-*•]|\d+[.)])\s+`)
	var listed, others []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case marker.MatchString(line):
			listed = append(listed, marker.ReplaceAllString(line, ""))
		case line != "" && !strings.HasPrefix(line, "```"):
			others = append(others, line)
		}
	}
	switch {
	case listed == nil:
		return others, nil
	case slices.ContainsFunc(others, func(line string) bool { return !strings.HasSuffix(line, ":") }):
		return nil, errMixedText
	}
	return listed, nil
}
