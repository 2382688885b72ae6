package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/agentteam/agentteam/internal/plain"
)

// A Schema is the JSON Schema of a Go type. It is safe for concurrent use.
type Schema struct {
	text     json.RawMessage
	resolved *jsonschema.Resolved
}

// SchemaFor derives the schema of T. A field is named by its json tag, described
// by its jsonschema tag, and required unless it is omitempty or omitzero.
// Recursive types, channels and functions have no schema.
func SchemaFor[T any]() (*Schema, error) {
	root, err := jsonschema.For[T](&jsonschema.ForOptions{
		// Types that encoding/json does not write as their kind suggests.
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
			reflect.TypeFor[json.Number]():     {Type: "number"},
			reflect.TypeFor[json.RawMessage](): {},
		},
	})
	if err != nil {
		return nil, fmt.Errorf("deriving a schema: %w", err)
	}
	forbidNull(root)

	shown := root.CloneSchemas()
	walk(shown, simplify)
	text, err := plain.JSON(shown)
	if err != nil {
		return nil, fmt.Errorf("deriving a schema: %w", err)
	}

	walk(root, allowNullOptionals)
	resolved, err := root.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("deriving a schema: %w", err)
	}
	return &Schema{json.RawMessage(text), resolved}, nil
}

// JSON returns the schema as a model is shown it. The caller must not change it.
func (s *Schema) JSON() json.RawMessage { return s.text }

// Validate checks that data is JSON that matches the schema. It also takes null
// for a list or an optional field. The error is worded for the model that wrote data.
func (s *Schema) Validate(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	if err := s.resolved.Validate(value); err != nil {
		return errors.New(s.explain(err))
	}
	return nil
}

// explain rewords the validator's chain of "validating PATH: ..." errors as the
// innermost field and its fault.
func (s *Schema) explain(err error) string {
	var path string
	for inner := errors.Unwrap(err); inner != nil; err, inner = inner, errors.Unwrap(inner) {
		path = strings.TrimSuffix(err.Error(), ": "+inner.Error())
	}
	// The fault quotes the offending value, which may be huge.
	fault := []rune(strings.NewReplacer("type: ", "", "required: ", "", "<invalid reflect.Value>", "null").Replace(err.Error()))
	const keep = 120
	if len(fault) > 2*keep {
		fault = slices.Concat(fault[:keep], []rune("…"), fault[len(fault)-keep:])
	}

	if pointer, nested := strings.CutPrefix(path, "validating /"); nested {
		field := strings.NewReplacer("/properties/", ".", "/items", "[]", "/additionalProperties", ".*").Replace("/" + pointer)
		return fmt.Sprintf("field %q: %s", strings.TrimPrefix(field, "."), string(fault))
	}
	if fields := s.resolved.Schema().PropertyOrder; len(fields) > 0 {
		return fmt.Sprintf("%s (the fields are %s)", string(fault), strings.Join(fields, ", "))
	}
	return string(fault)
}

// walk visits a derived schema and all those inside it.
func walk(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if s == nil {
		return
	}
	visit(s)
	walk(s.Items, visit)
	walk(s.AdditionalProperties, visit)
	for _, property := range s.Properties {
		walk(property, visit)
	}
}

// simplify writes s in the form that most providers take: a list has one type,
// and an object names its properties even when it has none.
func simplify(s *jsonschema.Schema) {
	if s.Items != nil {
		forbidNull(s)
	}
	if s.Type == "object" && s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{}
	}
}

func forbidNull(s *jsonschema.Schema) {
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type, s.Types = s.Types[1], nil
	}
}

// allowNullOptionals saves a step with models that write null for a field they mean to leave out.
func allowNullOptionals(s *jsonschema.Schema) {
	for name, property := range s.Properties {
		if property.Type != "" && !slices.Contains(s.Required, name) {
			property.Type, property.Types = "", []string{"null", property.Type}
		}
	}
}
