package recording

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// A Text may hold a secret, and takes a line of the file for each of its own.
type Text string

// MarshalYAML writes a block if that can hold the text, and otherwise a list of its lines.
func (t Text) MarshalYAML() (any, error) {
	text := string(t)
	if !strings.Contains(text, "\n") || fitsBlock(text) {
		return scalar(text), nil
	}
	var lines []any
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, scalar(line))
	}
	return lines, nil
}

func scalar(text string) any {
	if text == "<<" { // the library would write it as a merge key
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}
	}
	return text
}

func fitsBlock(text string) bool {
	const lastInBlock = 0xFFFC // the library escapes what is above
	escaped := func(r rune) bool { return r != '\n' && r != '\t' && (!unicode.IsGraphic(r) || r > lastInBlock) }
	first, _ := utf8.DecodeRuneInString(text)
	return !unicode.IsSpace(first) && !strings.ContainsFunc(text, escaped) && !strings.Contains(text+"\n", " \n")
}

// UnmarshalYAML reads either form.
func (t *Text) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		return node.Decode((*string)(t))
	}
	var lines []string
	err := node.Decode(&lines)
	*t = Text(strings.Join(lines, "\n"))
	return err
}

// MarshalYAML writes the label or the message.
func (p Part) MarshalYAML() (any, error) {
	if p.Message == nil {
		return p.Label, nil
	}
	return p.Message, nil
}

// UnmarshalYAML reads either.
func (p *Part) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&p.Label)
	}
	return node.Decode(&p.Message)
}

// An inline is a value that is written on one line, under the names that it has in JSON.
type inline[T any] struct{ value T }

func (i inline[T]) MarshalYAML() (any, error) {
	data, err := json.Marshal(i.value)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	unquote(document.Content[0])
	return document.Content[0], nil
}

func unquote(node *yaml.Node) {
	node.Style &^= yaml.DoubleQuotedStyle
	for _, child := range node.Content {
		unquote(child)
	}
}

func (i *inline[T]) UnmarshalYAML(node *yaml.Node) error {
	var fields map[string]any
	if err := node.Decode(&fields); err != nil {
		return err
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, &i.value)
}
