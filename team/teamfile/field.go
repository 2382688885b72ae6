package teamfile

import (
	"reflect"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

// A field is a key of a mapping. These tags describe it:
//
//	key        the key, and "required" if it is; "-" for none
//	short      marks the field that a lone text stands for, as in "context: truncate"
//	oneof      the name of a list in choicesOf
//	max        the most entries
//	unlimited  the value may be "unlimited", which is read as [policy.Unlimited]
//	doc        the description in the schema
//
// A mapping may also embed a struct of the Go API, such as [policy.Config], so that each setting
// is declared once. Such a field has its name in snake case as its key, and its comment in the
// schema. It has the tags of the embedding and those in apiTags, unless the mapping hides it.
type field struct {
	reflect.StructField
	key             string
	required, short bool
	owner           reflect.Type // the struct of the Go API that it is in, if any
}

// apiTags say where the format differs from a field of the Go API.
var apiTags = map[string]reflect.StructTag{
	"Config.Strategy":             `short:"" oneof:"strategy"`,
	"Config.Custom":               `key:"-"`,
	"Config.DisableAutoCompact":   `key:"-"`, // auto_compact
	"Config.ConversationAnalyzer": `key:"conversation_analyzer_strategy" oneof:"conversation analyzer"`,
	"Config.ConversationMinRatio": `key:"conversation_min_compaction_ratio"`,
	"Config.MonitorFormat":        `oneof:"monitor format"`,
	"Config.DisableRedaction":     `key:"-"`, // redact_sensitive
	"Config.RedactPatterns":       `max:"20"`,
	"Config.Policy":               `oneof:"policy"`,
	"Config.Reset":                `key:"-"`, // a key that is false
	"Segments.History":            `key:"-"`,
	"ModelSpec.Name":              `short:""`,
	"ModelSpec.API":               `oneof:"api"`,
}

func (f field) has(tag string) bool {
	_, ok := f.Tag.Lookup(tag)
	return ok
}

// isName reports whether the field is a text of the Go API. Each names something, so it has no outer spaces.
func (f field) isName() bool { return f.owner != nil && f.Type.Kind() == reflect.String }

func fieldsOf(t reflect.Type) (fields []field) {
	for _, declared := range reflect.VisibleFields(t) {
		if declared.Anonymous || !declared.IsExported() {
			continue
		}
		f := field{StructField: declared}
		if !f.has("key") {
			f.fromAPI(t)
		}
		f.key, f.required = strings.CutSuffix(f.Tag.Get("key"), ",required")
		f.short = f.has("short")
		if f.key != "-" {
			fields = append(fields, f)
		}
	}
	return fields
}

// fromAPI gives its tags to a field of the Go API that is visible in t.
func (f *field) fromAPI(t reflect.Type) {
	embedding := reflect.StructField{Type: t}
	if len(f.Index) > 1 {
		embedding = t.FieldByIndex(f.Index[:len(f.Index)-1])
	}
	f.owner = embedding.Type
	// Of two keys, the first stands.
	f.Tag = apiTags[f.owner.Name()+"."+f.Name] + " " + embedding.Tag + reflect.StructTag(` key:"`+snakeCase(f.Name)+`"`)
}

// snakeCase returns a Go name as a key: APIKeyEnv is api_key_env.
func snakeCase(name string) string {
	isLower := func(at int) bool { return at < len(name) && unicode.IsLower(rune(name[at])) }
	var key strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && (isLower(i-1) || isLower(i+1)) {
			key.WriteByte('_')
		}
		key.WriteRune(unicode.ToLower(r))
	}
	return key.String()
}

func choicesOf(what string) []string {
	return map[string][]string{
		"process":               {team.Parallel, team.Sequential, team.Supervised},
		"api":                   {"chat", "responses", "anthropic"},
		"hosted tool":           {llm.WebSearch, llm.WebFetch, llm.FileSearch},
		"strategy":              append(policy.Strategies(), policy.Off),
		"conversation analyzer": {policy.Hybrid, policy.RuleBased, policy.LLMOnly},
		"monitor format":        {policy.Human, policy.JSON},
		"policy":                {policy.Isolated, policy.Shared},
	}[what]
}
