package teamfile_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agentteam/agentteam/team/teamfile"
)

const one = "members:\n  - role: reader\n"

func TestFaultsNameTheirLineAndCause(t *testing.T) {
	bomb := []byte("a0: &a0 [x, x]\n")
	for i := range 30 {
		bomb = fmt.Appendf(bomb, "a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	for _, c := range []struct{ text, want string }{
		{one + "    instuctions: x", `t.yaml:3: unknown key "instuctions"; did you mean "instructions"?`},
		{one + "    tools:\n    - grep\n    - readfile", `t.yaml:5: unknown tool "readfile"; did you mean "read_file"?`},
		{one + "  - {role: w, needs: raeder}", `t.yaml:3: unknown role "raeder"; did you mean "reader"?`},
		{one + "context: smrat", `t.yaml:3: unknown strategy "smrat"; did you mean "smart"?`},
		{one + "  - role: reader", "t.yaml:3: the role \"reader\" is already taken on line 2"},
		{one + "  - {role: a, needs: b}\n  - {role: b, needs: a}", "t.yaml:3: members need each other in a cycle"},
		{one + "  - {role: a, on_call: true}", "t.yaml:3: a is on call"},
		{one + "  - instructions: x", "t.yaml:3: this member has no role"},
		{one + "  -", "t.yaml:3: members has an empty entry"},
		{one + "    Role: again", `t.yaml:3: the key "role" is already set on line 2`},
		{one + "limits: {dollars: 0}", "t.yaml:3: dollars is \"0\"; it takes a number above zero"},
		{one + "member_timeout: 30", "a time with its unit"},
		{one + "fail_fast: maybe", "true or false"},
		{one + "constraints:\n- Note: this", "t.yaml:4: constraints takes a single value here; put quotes"},
		{one + "context: {monitor_path: x}", "does nothing without"},
		{one + "context: {redact_patterns: '('}", "t.yaml:3: error parsing regexp"},
		{one + "output: {type: object, requierd: [a]}", `did you mean "required"?`},
		{one + "output: {properties: {a: {type: strng}}}", `did you mean "string"?`},
		{one + "output: {allOf: [{$ref: '#'}]}", "$ref is not supported"},
		{one + "mcp_servers: {s: {command: [x]}}", `no member has the MCP server "s"`},
		{one + "    tools: s\nmcp_servers: {s: {command: npx server}}", "t.yaml:4: command takes a list"},
		{one + "---\n" + one, "t.yaml:3: a second document"},
		{"members:\n\t- role: a", "t.yaml:2: this line is indented with a tab"},
		{"members:\n  - role: “a”", "t.yaml:2: this starts with a curly quote"},
		{"members:\n\u00a0 - role: a", "t.yaml:2: there is a non-breaking"},
		{one + "objective: caf\xe9", "t.yaml:3: this is not UTF-8"},
		{"# nothing\n", "the file is empty"},
		{"objective: x", "the file lacks members"},
		{"```yaml\n" + one + "```", "t.yaml:1: this is a Markdown fence"},
		{"// ours\n" + one, "t.yaml:1: a comment starts with #"},
		{string(bomb), "more than 100,000 values"},
		{"a: &a " + strings.Repeat("x", 500_000) + "\nb: [" + strings.Repeat("*a, ", 9) + "]", "bytes of text"},
		{"a: &a [*a]", "an alias holds itself"},
		{strings.Repeat("[", 100_000), "nested more than 40 deep"},
		{strings.Repeat("#", teamfile.MaxBytes+1), "larger than the limit"},
		{"members: [" + strings.Repeat("{role: a}, ", teamfile.MaxMembers+1) + "]", "may have 1000 members"},
	} {
		_, err := teamfile.Parse("t.yaml", []byte(c.text))
		if _, ok := errors.AsType[*teamfile.Error](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80q:\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "objective: |-\n  Grüße/🌿\n  two\ncontext: sliding_window\nmembers:\n  - role: reader\n    tools: [read_file]\n"
	utf16 := func(order unicode.Endianness) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean))
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "markers": "---\n" + clean + "---\n\n",
		"loose names": strings.NewReplacer("sliding_window", "Sliding-Window  ", "role: reader", `Role : " reader "`, "[read_file]", "Read-File").Replace(clean),
		"merge":       strings.Replace(clean, "role: reader", "<<: {role: reader, tools: [grep]}", 1),
		"JSON": "{\n\t\"objective\":\t\"Gr\\u00fcße\\/\\ud83c\\udf3f\\ntwo\",\n\t\"context\":\"sliding_window\"," +
			`"members":[{"role":"reader","tools":["read_file"],"review":null}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			cfg := build(t, text, false)
			if m := cfg.Members[0]; cfg.Objective != "Grüße/🌿\ntwo" || cfg.Context.Strategy != "sliding_window" || m.Role != "reader" || m.Tools[0].Name != "read_file" {
				t.Errorf("%+v", cfg)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/everything.yaml")))
	f.Add([]byte(`{"members":[{"role":"a","tools":["s"]}],"mcp_servers":{"s":{"command":["x"],"env":{"A":"${B}"}}}}`))
	f.Add([]byte("members: [&a {role: a}, {<<: *a, role: b}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := teamfile.Parse("t.yaml", data)
		shown := fmt.Sprint(err)
		if err == nil {
			shown = fmt.Sprint(file.Needs())
		}
		if strings.ContainsAny(shown, "\x1b\r\u009b\u202e") {
			t.Errorf("%q could command a terminal", shown)
		}
	})
}
