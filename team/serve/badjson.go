package serve

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
)

// badJSON says why a body could not be decoded, in the terms of JSON rather than those of Go.
func badJSON(body reflect.Type, err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return badRequest("the body must be a JSON object")
		}
		return badRequest("%q must be %s", mismatch.Field, shapeOf(typeAt(body, mismatch.Field)))
	}
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return badRequest(`the "data" of an image or a file must be %s`, base64Shape)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return badRequest("the body ends before its JSON object is whole")
	}
	return badRequest("the body is not the JSON object that this route takes: %s", strings.TrimPrefix(err.Error(), "json: "))
}

// typeAt returns the type of the field at a path such as "images.data". The decoder's
// error has only the type of what was wrong, which may be one element of the field.
func typeAt(t reflect.Type, path string) reflect.Type {
	for name := range strings.SplitSeq(path, ".") {
		if t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct {
			break
		}
		for field := range t.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key == name {
				t = field.Type
				break
			}
		}
	}
	return t
}

const base64Shape = "a string in standard base64"

func shapeOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOf(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Map:
		return "an object in which each value is " + shapeOf(t.Elem())
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return base64Shape
		}
		return "an array in which each item is " + shapeOf(t.Elem())
	default:
		return "an object"
	}
}
