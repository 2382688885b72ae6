package teamfile

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/agentteam/agentteam/policy"
)

var update = flag.Bool("update", false, "write schema.json")

type object = map[string]any

// schemaOf describes a type of the format, and adds the mappings in it to defs.
func schemaOf(t reflect.Type, tag reflect.StructTag, defs object, api apiDocs) object {
	either := func(choices ...object) object { return object{"anyOf": choices} }
	scalars := []string{"string", "number", "boolean"}
	count, amount := object{"type": "integer", "minimum": 1}, object{"type": "number", "exclusiveMinimum": 0}
	duration, lifted := object{"type": "string", "pattern": `^([0-9.]+(ns|us|ms|s|m|h))+$`}, object{"enum": []any{"unlimited", -1}}
	if s, ok := map[reflect.Type]object{
		reflect.TypeFor[name](): {"type": "string"}, reflect.TypeFor[bool](): {"type": "boolean"}, reflect.TypeFor[outputSchema](): {"type": "object"},
		reflect.TypeFor[*float64](): {"type": "number"}, reflect.TypeFor[*int](): {"type": "integer"},
		reflect.TypeFor[map[string]any](): {"type": "object"}, reflect.TypeFor[literal](): {"type": scalars},
		reflect.TypeFor[int](): count, reflect.TypeFor[float64](): amount, reflect.TypeFor[time.Duration](): duration,
	}[t]; ok {
		if _, unlimited := tag.Lookup("unlimited"); unlimited {
			return either(s, lifted)
		}
		return s
	}
	bounded := func(s object, keyword string) object {
		if most, err := strconv.Atoi(tag.Get("max")); err == nil {
			s[keyword] = most
		}
		return s
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), tag, defs, api)
	case reflect.Map:
		return bounded(object{"type": "object", "additionalProperties": schemaOf(t.Elem(), "", defs, api)}, "maxProperties")
	case reflect.Slice:
		s := bounded(object{"type": "array", "items": schemaOf(t.Elem(), "", defs, api)}, "maxItems")
		if t.Elem().Kind() != reflect.Pointer {
			s["type"] = []string{"array", "string"}
		}
		if t.Elem() == reflect.TypeFor[literal]() {
			s["type"] = append(scalars, "array")
		}
		return s
	case reflect.String:
		if what := tag.Get("oneof"); what != "" {
			return object{"enum": choicesOf(what)}
		}
		return object{"type": "string"}
	}

	title := strings.TrimSuffix(strings.ToLower(t.Name()[:1])+t.Name()[1:], "Spec")
	if defs[title] == nil {
		properties := object{}
		s := object{"type": "object", "additionalProperties": false, "properties": properties}
		defs[title] = s
		for _, f := range fieldsOf(t) {
			property := schemaOf(f.Type, f.Tag, defs, api)
			properties[f.key] = property
			if description := api.describe(f); description != "" {
				property["description"] = description
			}
			if f.required {
				s["required"] = []string{f.key}
			}
			if f.short {
				defs[title] = either(property, s)
			}
		}
	}
	return object{"$ref": "#/$defs/" + title}
}

func TestSchemaIsThatOfTheFormat(t *testing.T) {
	defs, api := object{}, readAPIDocs(t, ".", "../../llm", "../../policy")
	root := schemaOf(reflect.TypeFor[document](), "", defs, api)
	root["$schema"], root["title"], root["$defs"] = "https://json-schema.org/draft/2020-12/schema", "agentteam team file", defs
	want, err := json.MarshalIndent(root, "", "  ")
	if want = append(want, '\n'); err == nil && *update {
		err = os.WriteFile("schema.json", want, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile("schema.json"); strings.ReplaceAll(string(got), "\r", "") != string(want) {
		t.Fatal("schema.json is stale; run go test ./team/teamfile -update")
	}

	var schema jsonschema.Schema
	if err := json.Unmarshal(want, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"testdata/everything.yaml", "../../examples/teams/review.yaml"} {
		var value object
		data, _ := os.ReadFile(path)
		if err := yaml.Unmarshal(data, &value); err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(value); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		if value["member"] = 1; resolved.Validate(value) == nil {
			t.Error("the schema takes an unknown key")
		}
	}
}

func TestDocsNameEveryKey(t *testing.T) {
	page, err := os.ReadFile("../../docs/team-files.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range []any{document{}, memberSpec{}, reviewSpec{}, modelSpec{}, settingsSpec{}, hostedToolSpec{}, contextSpec{}, policy.Segments{}, limitsSpec{}, serverSpec{}} {
		for _, f := range fieldsOf(reflect.TypeOf(spec)) {
			if !strings.Contains(string(page), "`"+f.key+"`") {
				t.Errorf("the page lacks %s", f.key)
			}
		}
	}
}
