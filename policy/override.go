package policy

import (
	"reflect"
	"slices"

	"github.com/agentteam/agentteam/internal/suggest"
)

// Over returns the settings of an agent that has c and inherits base. Each setting
// of c overrides alone, a single segment too, and patterns to redact add up.
func (c Config) Over(base Config) Config {
	merged := reflect.ValueOf(&base).Elem()
	for _, name := range c.Reset {
		if field := merged.FieldByName(name); field.IsValid() {
			field.SetZero()
		}
	}
	if c.Strategy != "" || c.Custom != nil {
		base.Strategy, base.Custom = "", nil
	}
	c.RedactPatterns = slices.Concat(base.RedactPatterns, c.RedactPatterns)
	c.Reset = slices.Concat(base.Reset, c.Reset) // for Resolve to check
	override(merged, reflect.ValueOf(c))
	return base
}

// override copies the fields of one struct that are set to another.
func override(to, from reflect.Value) {
	for i := range from.NumField() {
		switch field := from.Field(i); {
		case field.Kind() == reflect.Struct:
			override(to.Field(i), field)
		case !field.IsZero():
			to.Field(i).Set(field)
		}
	}
}

func checkReset(names []string) error {
	for _, name := range names {
		config := reflect.TypeFor[Config]()
		if _, ok := config.FieldByName(name); ok {
			continue
		}
		var known []string
		for _, field := range reflect.VisibleFields(config) {
			known = append(known, field.Name)
		}
		return suggest.Unknown("setting to reset", name, known)
	}
	return nil
}
