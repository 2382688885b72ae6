package teamfile

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/policy"
)

// maxCount is far above any useful number, and far enough below the largest for sums and shares of it.
const maxCount = math.MaxInt >> 8

func setScalar(n *yaml.Node, to reflect.Value, f field) (err error) {
	text := strings.TrimSpace(n.Value)
	switch target := to.Addr().Interface().(type) {
	case *name:
		*target = name{text, n.Line}
	case *literal:
		*target = literal(text)
	case *string:
		*target, err = readString(n.Value, f)
		return err
	case *bool:
		*target, err = readBool(text)
	default:
		err = setNumber(text, to, f)
	}
	if err != nil {
		return fmt.Errorf("%s is %.40q; it takes %w", f.key, text, err)
	}
	return nil
}

func readString(text string, f field) (string, error) {
	switch what := f.Tag.Get("oneof"); {
	case what != "" && !slices.Contains(choicesOf(what), suggest.Normalize(text)):
		return "", suggest.Unknown(what, strings.TrimSpace(text), choicesOf(what))
	case what != "":
		return suggest.Normalize(text), nil
	case f.isName():
		return strings.TrimSpace(text), nil
	}
	return text, nil
}

// The errors from here on name what is wanted.

func readBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New("true or false")
}

// setNumber refuses zero wherever Go would take that for "the default": "dollars: 0" must
// not mean no limit. Behind a pointer it would not, so there any number will do.
func setNumber(text string, to reflect.Value, f field) error {
	switch {
	case f.Type != nil && f.Type.Kind() == reflect.Pointer:
		return setAnyNumber(text, to)
	case !f.has("unlimited"):
		return setPositive(text, to)
	case strings.EqualFold(text, "unlimited") || text == strconv.Itoa(policy.Unlimited):
		to.Set(reflect.ValueOf(policy.Unlimited).Convert(to.Type()))
		return nil
	}
	if err := setPositive(text, to); err != nil {
		return fmt.Errorf(`%w, or "unlimited"`, err)
	}
	return nil
}

func setAnyNumber(text string, to reflect.Value) error {
	if to.CanFloat() {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsInf(x, 0) || math.IsNaN(x) {
			return errors.New("a number, such as 0 or 0.7")
		}
		to.SetFloat(x)
		return nil
	}
	n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil {
		return errors.New("a whole number")
	}
	to.SetInt(int64(n))
	return nil
}

func setPositive(text string, to reflect.Value) error {
	switch {
	case to.Type() == reflect.TypeFor[time.Duration]():
		d, err := time.ParseDuration(text)
		if err != nil || d <= 0 {
			return errors.New("a time with its unit, such as 90s, 10m or 2h")
		}
		to.SetInt(int64(d))
	case to.CanFloat():
		if setAnyNumber(text, to) != nil || to.Float() <= 0 {
			return errors.New("a number above zero, such as 0.5")
		}
	case setAnyNumber(text, to) != nil || to.Int() <= 0 || to.Int() > maxCount:
		return errors.New("a whole number above zero, such as 20000")
	}
	return nil
}
