package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/agentteam/agentteam/agent/internal/reply"
	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/tools"
)

// An Output makes an agent answer in JSON that matches a Go type or a schema. An answer
// that does not, or that leaves in doubt which value it means, is sent back with the
// reason, up to three times.
type Output struct {
	schema json.RawMessage
	match  func([]byte) error
	err    error
}

// OutputOf returns the output for T. Read the answer with [Decode].
func OutputOf[T any]() *Output {
	schema, err := tools.SchemaFor[T]()
	if err != nil {
		return &Output{err: err}
	}
	return &Output{schema: schema.JSON(), match: func(data []byte) error {
		if err := schema.Validate(data); err != nil {
			return err
		}
		return json.Unmarshal(data, new(T))
	}}
}

// OutputMatching returns the output for a JSON Schema, which may refer to no other document.
func OutputMatching(schema json.RawMessage) *Output {
	var root jsonschema.Schema
	if err := json.Unmarshal(schema, &root); err != nil {
		return &Output{err: fmt.Errorf("the output's schema: %w", err)}
	}
	resolved, err := root.Resolve(nil)
	if err != nil {
		return &Output{err: fmt.Errorf("the output's schema: %w", err)}
	}
	return &Output{schema: slices.Clone(schema), match: func(data []byte) error {
		var value any
		if err := json.Unmarshal(data, &value); err != nil {
			return fmt.Errorf("not valid JSON: %w", err)
		}
		if err := resolved.Validate(value); err != nil {
			return fmt.Errorf("%.400s", err.Error()) // it quotes the value, which may be huge
		}
		return nil
	}}
}

// Decode returns the value in the Output of an agent's or a team's result.
func Decode[T any](output string) (T, error) {
	var value T
	if err := json.Unmarshal([]byte(output), &value); err != nil {
		return value, fmt.Errorf("the output is not a %T: %w", value, err)
	}
	return value, nil
}

func (o *Output) check() error {
	switch {
	case o == nil:
		return nil
	case o.schema == nil && o.err == nil:
		return errors.New("an Output must come from OutputOf or OutputMatching")
	}
	return o.err
}

func (o *Output) rules() []string {
	if o == nil {
		return nil
	}
	return []string{phrase.Schema + string(o.schema)}
}

// read returns the value in an answer, without the fence or the words that models
// put around it. With no Output, that is the answer itself.
func (o *Output) read(answer string) (string, error) {
	if o == nil {
		return answer, nil
	}
	value, err := reply.Value(answer, o.match)
	if err != nil {
		return "", fmt.Errorf("it must be only JSON that matches the schema (%w)", err)
	}
	return value, nil
}
