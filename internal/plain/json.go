package plain

import (
	"encoding/json"
	"strings"
)

// JSON returns value as compact JSON with <, > and & as they are: escapes cost tokens, and models copy them.
func JSON(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// Quote returns text as a string in [JSON].
func Quote(text string) string {
	quoted, _ := JSON(text) // a string always encodes
	return quoted
}
