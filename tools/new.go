package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
)

// New makes a tool of a function. In is a struct or a map, whose schema is that
// of [SchemaFor]; fn sees only arguments that match it. A number in a field of
// type any arrives as a [json.Number], so that no digit is lost.
//
// The model gets a string or a [Result] as it is, and any other Out as JSON.
//
// New does not fail: [Tool.Check] reports a tool that could not be made.
func New[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	tool := Tool{Name: name, Description: description}
	if fn == nil {
		tool.err = errors.New("its function is nil")
		return tool
	}
	schema, err := SchemaFor[In]()
	if err != nil {
		tool.err = err
		return tool
	}
	tool.Schema = schema.JSON()
	tool.spec = tool.Spec()
	tool.Run = func(ctx context.Context, call Call) (Result, error) {
		var in In
		if err := decode(schema, call.Arguments, &in); err != nil {
			return Result{}, invalidArguments(err)
		}
		out, err := fn(ctx, in)
		if err != nil {
			return Result{}, err
		}
		return resultOf(out)
	}
	return tool
}

// If makes a [Tool.ApproveIf] of a function of the tool's arguments. In is the type
// that the tool itself takes, so both read a call alike.
func If[In any](approve func(context.Context, In) bool) func(context.Context, Call) (bool, error) {
	schema, err := SchemaFor[In]()
	return func(ctx context.Context, call Call) (bool, error) {
		if err != nil {
			return false, err
		}
		var in In
		if err := decode(schema, call.Arguments, &in); err != nil {
			return false, invalidArguments(err)
		}
		return approve(ctx, in), nil
	}
}

func invalidArguments(err error) error {
	return fmt.Errorf("invalid arguments: %w; correct them and call the tool again", err)
}

func decode(schema *Schema, arguments []byte, in any) error {
	if len(bytes.TrimSpace(arguments)) == 0 {
		arguments = []byte("{}")
	}
	if err := schema.Validate(arguments); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	err := decoder.Decode(in)
	// What a schema lets through and Go does not, such as 1.0 or 1e30 for an int.
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("field %q: %.60s does not fit type %s", mismatch.Field, mismatch.Value, mismatch.Type.Kind())
	}
	return err
}

func resultOf(out any) (Result, error) {
	switch out := out.(type) {
	case string:
		return Result{Text: out}, nil
	case Result:
		return out, nil
	}
	text, err := plain.JSON(out)
	if err != nil {
		return Result{}, fmt.Errorf("the tool ran, but its result cannot be written as JSON: %w", err)
	}
	if replacedBytes(text) {
		text += plain.ReplacedNotice
	}
	return Result{Text: text}, nil
}

// replacedBytes reports whether the encoder met a string that is not UTF-8. It escapes U+FFFD for no other reason.
func replacedBytes(encoded string) bool {
	return strings.Contains(strings.ReplaceAll(encoded, `\\`, ""), `\ufffd`)
}
