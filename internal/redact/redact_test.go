package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/internal/redact"
)

func redactor(tb testing.TB, cfg redact.Config) *redact.Redactor {
	tb.Helper()
	r, err := redact.New(cfg)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

// Keys are put together at run time, so that scanners do not find any here.
func noise(n int) string { return strings.Repeat("Q7x", n)[:n] }

func pem(edge string) string { return "-----" + edge + " RSA PRIVATE" + " KEY-----" }

// A leak is a text with a secret in the place of its "§".
type leak struct{ text, secret string }

func leaks() []leak {
	body := "\n" + noise(64) + "\n" + noise(20) + "+/==\n"
	return []leak{
		{"Incorrect API key provided: §.", "sk-" + "proj-" + noise(60)},
		{"first\n§\nlast", "sk-" + "ant-api03-" + noise(90)},
		{"GET /v1?key=§&alt=sse", "AI" + "za" + noise(35)},
		{`Post "http://host/v1?key=§": EOF`, "swordfish"},
		{"https://host/blob?sv=2024&sig=§&sp=r", noise(20) + "%3D"},
		{"next=%2Fv1%3Fkey%3D§", "AI" + "za" + noise(35)},
		{"id §", "AK" + "IA" + strings.ToUpper(noise(16))},
		{"aws_secret_access_key = §\nregion = x", noise(20) + "/+" + noise(18)},
		{"clone with §", "gh" + "p_" + noise(36)},
		{"(§)", "github" + "_pat_" + noise(22) + "_" + noise(59)},
		{"jwt §.", "eyJh" + "bGci" + noise(12) + "." + noise(30) + "." + noise(30)},
		{`curl -H "Authorization: Bearer §" x`, "short"},
		{"authorization: token §", noise(12)},
		{"sent Bearer § twice", noise(24)},
		{"sent Basic § twice", base64.StdEncoding.EncodeToString([]byte("ada:lovelace"))},
		{"postgres://ada:§@db:5432/app", "p@ss:word"},
		{"redis://:§@cache", "pw"},
		{"https://§@example.com/repo.git", noise(40)},
		{"export DB_PASSWORD=§ && run", "a&b;c(d"},
		{"password=§&user=ada", "swordfish"},
		{"Server=db;Pwd=§;Timeout=5", "swordfish"},
		{"db:\n  password: §\n  port: 5432", "swordfish"},
		{"password: § user: ada", "letmein"},
		{`password = "§" # old`, `two \"quoted\" words`},
		{`{'client_secret': '§'}`, "it is long"},
		{`env["API_KEY"] = "§"`, "abc"},
		{`apiKey := "§"`, "abc"},
		{`password="§"`, ")" + noise(8)},
		{"Bearer §", noise(6)},
		{"Basic §", base64.StdEncoding.EncodeToString([]byte("a:b"))},
		{`call failed: {"password":"§`, "cut sho"},
		{"X-Api-Key: §", noise(8)},
		{"token=§", noise(12)},
		{"login --password § --verbose", "swordfish"},
		{pem("BEGIN") + "§" + pem("END") + "\nafter", body},
		{pem("BEGIN") + "§[cut]", body},
		{"[cut]§" + pem("END"), body},
	}
}

func (l leak) before() string { return strings.Replace(l.text, "§", l.secret, 1) }
func (l leak) after() string  { return strings.Replace(l.text, "§", "[redacted]", 1) }

func inJSON(text string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]string{"text": text})
	return b.String()
}

func TestSecretsAreHidden(t *testing.T) {
	r := redactor(t, redact.Config{})
	for name, wrap := range map[string]func(string) string{
		"plain":             func(s string) string { return s },
		"JSON":              inJSON,
		"JSON within JSON":  func(s string) string { return inJSON(inJSON(s)) },
		"JSON Lines":        func(s string) string { return inJSON(s) + inJSON(s) },
		"JSON in a message": func(s string) string { return "bad arguments " + inJSON(s) },
	} {
		for _, l := range leaks() {
			want := wrap(l.after())
			if got := r.String(wrap(l.before())); got != want {
				t.Errorf("%s:\n got %q\nwant %q", name, got, want)
			}
			if again := r.String(want); again != want {
				t.Errorf("%s: redacting twice made %q of %q", name, again, want)
			}
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	r := redactor(t, redact.Config{})
	for _, text := range []string{
		"", "the token budget", "max_tokens: 100", "input_tokens=123456789", "password reset", "password: too short",
		"unexpected token: EOF", "token: 5", "the secret: be kind", "Enter your password:", "--- PASS: TestRun2 (0.01s)",
		"task-management-for-the-2020s-and-beyond", "sk-learn-for-absolute-beginners", "the bearer of bad news",
		"Bearer authentication", "Basic usage", "basic test", "https://example.com:8080/a@b", "ssh://git@example.com/repo",
		"ada@example.com", "PWD=/home/ada", "password = os.Getenv(\"PASSWORD\")", "if password == other {", "password: ${DB_PASSWORD}",
		`print("password: ", x, "!")`, "login --password --verbose", "-----BEGIN CERTIFICATE-----\nabcd\n-----END CERTIFICATE-----",
		`{"key":"order_12345","max_tokens":100,"token":"the","password":null}`,
		`{"properties":{"password":{"type":"string","enum":["a"]}},"required":["password","user"]}`,
	} {
		if got := r.String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestJSONMembers(t *testing.T) {
	r := redactor(t, redact.Config{Patterns: []string{`\bEMP-\d+.*`, `\d{9}`}})
	for text, want := range map[string]string{
		`{ "password" : "a \" b", "n": 1.50 }`:  `{ "password" : "[redacted]", "n": 1.50 }`,
		`{"pass\u0077ord":1234}`:                `{"pass\u0077ord":"[redacted]"}`,
		`[{"api_keys":["a","b"]},"c"]`:          `[{"api_keys":["[redacted]","[redacted]"]},"c"]`,
		`{"a":"x\nEMP-1 <y>","b":123456789012}`: `{"a":"x\n[redacted]","b":"[redacted]012"}`,
	} {
		if got := r.String(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestEmailsOnRequest(t *testing.T) {
	got := redactor(t, redact.Config{Emails: true}).String("Ask ada.l+x@mail.example.com. Not @ada or pkg@v1.2.3.")
	if want := "Ask [redacted]. Not @ada or pkg@v1.2.3."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPatterns(t *testing.T) {
	if got := redactor(t, redact.Config{Patterns: []string{"ab", "bc", "x*"}}).String("1 abc 2"); got != "1 [redacted] 2" {
		t.Errorf("overlapping and empty matches made %q", got)
	}
	if _, err := redact.New(redact.Config{Patterns: []string{"a("}}); err == nil || !strings.Contains(err.Error(), `"a("`) {
		t.Errorf("a bad pattern gave %v", err)
	}
}

func TestError(t *testing.T) {
	r := redactor(t, redact.Config{})
	err := r.Error(fmt.Errorf("connect: %w", &fs.PathError{Op: "open", Path: "db://ada:pw@host/", Err: fs.ErrPermission}))

	if want := "connect: open db://ada:[redacted]@host/: permission denied"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
	if _, ok := errors.AsType[*fs.PathError](err); !ok || !errors.Is(err, fs.ErrPermission) {
		t.Error("the chain is broken")
	}
	if r.Error(nil) != nil {
		t.Error("nil became an error")
	}
}

func TestNilChangesNothing(t *testing.T) {
	var r *redact.Redactor
	text := leaks()[0].before()
	if r.String(text) != text || r.Error(errors.New(text)).Error() != text {
		t.Error("the text changed")
	}
}

var fragments = []string{
	"password", "token", "Authorization", "Bearer ", "Basic ", " --secret ", "sk-", "://", "=", ":", " ", "\n", `\`, `"`, "'", "@", "&", "a.bc",
	"$A", "{", "]", "1", "é", pem("BEGIN"), pem("END"), noise(20),
}

func checkJSONStaysValid(t *testing.T, r *redact.Redactor, text string) {
	t.Helper()
	for _, text := range []string{text, inJSON(text), inJSON(inJSON(text))} {
		if got := r.String(text); json.Valid([]byte(text)) && !json.Valid([]byte(got)) {
			t.Fatalf("%q became %q", text, got)
		}
	}
}

func TestJSONStaysValid(t *testing.T) {
	r := redactor(t, redact.Config{Emails: true, Patterns: []string{`é.{1,9}`}})
	random := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(fragments[random.IntN(len(fragments))])
		}
		checkJSONStaysValid(t, r, text.String())
	}
}

func FuzzString(f *testing.F) {
	for _, l := range leaks() {
		f.Add(l.before())
	}
	r := redactor(f, redact.Config{Emails: true})
	f.Fuzz(func(t *testing.T, text string) { checkJSONStaysValid(t, r, text) })
}

func BenchmarkString(b *testing.B) {
	r := redactor(b, redact.Config{Emails: true})
	prose := strings.Repeat("The token budget is set in config.yaml: see max_tokens = 100.\n", 30_000)
	for name, text := range map[string]string{
		"prose":        prose,
		"JSON string":  inJSON(prose),
		"JSON members": "[" + strings.Repeat(`{"id":12345,"name":"Ada Lovelace"},`, 60_000) + "0]",
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r.String(text)
			}
		})
	}
}
