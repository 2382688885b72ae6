package team

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var errNoList = errors.New("is a JSON object without exactly one list, so it names no items")

// parseItems reads a JSON list, perhaps the one list in an object. Of other text it
// takes the lines that are marked as a list, or all lines if none is.
func parseItems(text string) ([]string, error) {
	if _, fenced, ok := strings.Cut(text, "```json"); ok {
		text, _, _ = strings.Cut(fenced, "```")
	}
	data := []byte(text)
	var object map[string]json.RawMessage
	if json.Unmarshal(data, &object) == nil && object != nil {
		lists := slices.DeleteFunc(slices.Collect(maps.Values(object)), func(v json.RawMessage) bool {
			return v[0] != '[' && (string(v) != "null" || len(object) > 1)
		})
		if len(lists) != 1 {
			return nil, errNoList
		}
		data = lists[0]
	}
	var values []json.RawMessage
	if json.Unmarshal(data, &values) != nil {
		return itemsOnLines(text), nil //nolint:nilerr // it is not JSON
	}
	items := make([]string, len(values))
	for i, value := range values {
		items[i] = string(value)
		_ = json.Unmarshal(value, &items[i]) // what is not a string stays JSON
	}
	return items, nil
}

func itemsOnLines(text string) []string {
	marker := regexp.MustCompile(`^([-*•]|\d+[.)])\s+`)
	var listed, others []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); marker.MatchString(line) {
			listed = append(listed, marker.ReplaceAllString(line, ""))
		} else if line != "" && !strings.HasPrefix(line, "```") {
			others = append(others, line)
		}
	}
	if listed != nil {
		return listed
	}
	return others
}
