package wire_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/llmtest"
)

// Each schema is refused by some provider. The arguments must still fit what is sent, which must still say so much.
var refusedSchemas = []struct{ schema, arguments, says string }{
	{`{"type":"object","properties":null,"required":null}`, `{}`, `"properties":{}`},
	{`{"type":"object"}`, `{"a":1}`, `"properties":{}`},
	{`{"type":"object","properties":{"ids":{"type":["array","null"]}}}`, `{"ids":[1,"a"]}`, `"items":{}`},
	{`{"type":"object","properties":{"a":{"$ref":"#/$defs/A"}},"$defs":{"A":{"anyOf":[{"type":"array","items":{"type":"array"}}]}}}`, `{"a":[[1]]}`, `"$ref"`},
	{
		`{"oneOf":[{"properties":{"kind":{"const":"file"},"path":{"type":"string"}},"required":["kind","path"],"additionalProperties":false},` +
			`{"properties":{"kind":{"const":"url"},"url":{"type":"string"}},"required":["kind"]}]}`,
		`{"kind":"url","url":"u"}`, `exactly one of these forms: (kind = \"file\", path); (kind = \"url\", optional url).`,
	},
	{`{"type":"object","properties":{"a":{},"b":{}},"anyOf":[{"required":["a"]},{"required":["b"]}]}`, `{"b":1}`, `at least one of these forms: (a); (b).`},
	{
		`{"allOf":[{"$ref":"#/definitions/A"},{"properties":{"b":{"maximum":9007199254740993}},"required":["b"]}],"definitions":{"A":{"required":["a"]}}}`,
		`{"a":1,"b":2}`, `9007199254740993}},"required":["a","b"]`,
	},
	{`{"$ref":"#/$defs/A","$defs":{"A":{"type":"object","properties":{"a":{"type":"string"}},"allOf":[{"$ref":"#/$defs/A"}]}}}`, `{"a":"x"}`, `"a":{"type":"string"}`},
	{`{"type":"object","properties":{"a":{},"b":{}},"not":{"required":["a","b"]}}`, `{"a":1}`, `must also match`},
	{`{"type":"object","properties":{"n":{"type":"int","minimum":0,"exclusiveMinimum":true,"required":true,"description":null}}}`, `{"n":1}`, `"exclusiveMinimum":0}},"required":["n"]`},
	{`{"type":"object","properties":{"at":{"type":"array","items":[{"type":"number"},{"type":"string"}]}}}`, `{"at":[1,"a"]}`, `"prefixItems"`},
	{`{"type":"object","properties":{"a":"string","b":null,"c":{"type":"any"}}}`, `{"a":"x","b":1,"c":[]}`, `"a":{"type":"string"}`},
	{`{"type":"object","properties":{"$filter":{"type":"string"}},"required":["$filter"],"additionalProperties":false}`, `{"$filter":"x"}`, `$filter`},
}

func TestSchemasAreSentAsProvidersTakeThem(t *testing.T) {
	for _, api := range apis {
		for _, test := range refusedSchemas {
			script := llmtest.New(llmtest.Say("Hi."))
			m, _ := served(t, api, script, llmtest.ServerConfig{})
			req := wiretest.Ask(wiretest.User("Hello."))
			req.Tools = []*llm.ToolSpec{{Name: "tool", Schema: json.RawMessage(test.schema)}}
			if _, err := m.Generate(t.Context(), req, nil); err != nil {
				t.Errorf("%s refused %s: %v", api, test.schema, err)
				continue
			}
			sent := script.Requests()[0].Tools[0].Schema
			if err := validate(sent, test.arguments); err != nil || !strings.Contains(string(sent), test.says) {
				t.Errorf("%s was sent %s: %v", api, sent, err)
			}
		}
	}
}

func validate(schemaJSON []byte, arguments string) error {
	var schema jsonschema.Schema
	var value any
	if err := errors.Join(json.Unmarshal(schemaJSON, &schema), json.Unmarshal([]byte(arguments), &value)); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(value)
}

func TestTheStrictServerRefusesSuchSchemas(t *testing.T) {
	server := llmtest.NewServer(llmtest.New(), llmtest.ServerConfig{})
	defer server.Close()
	const hello = `[{"role":"user","content":"Hello."}]`
	for _, test := range refusedSchemas {
		refusals := 0
		for path, body := range map[string]string{
			"/v1/chat/completions": `{"model":"m","messages":` + hello + `,"tools":[{"type":"function","function":{"name":"t","parameters":%s}}]}`,
			"/v1/messages":         `{"model":"m","max_tokens":9,"messages":` + hello + `,"tools":[{"name":"t","input_schema":%s}]}`,
		} {
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+path, strings.NewReader(fmt.Sprintf(body, test.schema)))
			req.Header = http.Header{"Content-Type": {"application/json"}, "Anthropic-Version": {"2023-06-01"}}
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			var answer struct{ Error struct{ Message string } }
			if errors.Join(json.NewDecoder(resp.Body).Decode(&answer), resp.Body.Close()) == nil && strings.Contains(answer.Error.Message, "schema") {
				refusals++
			}
		}
		if refusals == 0 {
			t.Errorf("both APIs took %s", test.schema)
		}
	}
}
