package main_test

import (
	"os"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm/llmtest"
)

func (u *user) wantNone(where, text string, secrets ...string) {
	u.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			u.Errorf("%s is in %s", secret, where)
		}
	}
}

// withVendor gives the user the vendors' keys, for a server that stands in for both.
func (u *user) withVendor() *provider {
	vendor := u.serve(llmtest.ServerConfig{APIKey: "vendor-secret"}, says("from the vendor"))
	u.env = append(u.env, "OPENAI_API_KEY=vendor-secret", "OPENAI_BASE_URL="+vendor.url, "ANTHROPIC_API_KEY=vendor-secret", "ANTHROPIC_BASE_URL="+vendor.url)
	u.write("team.yaml", pair)
	return vendor
}

func TestTheVendorsKeyReachesNoNamedServerAndNoStore(t *testing.T) {
	u := newUser(t)
	u.withVendor()
	named := u.serve(llmtest.ServerConfig{}, says("from the named server"))
	for _, api := range []string{"chat", "responses", "anthropic"} {
		u.teamrun(0, "run", "team.yaml", "--api", api).prints("from the vendor")
		u.teamrun(1, "run", "team.yaml", "--api", api, "--base-url", named.url, "--max-tokens", "10")
		u.teamrun(0, "resume", "last", "--max-tokens", "-1").prints("from the named server")
	}
	u.wantNone("a request", named.received.String(), "vendor-secret")
	u.wantNone("the store", u.stored(), "vendor-secret")
}

func TestAKeyDoesNotFollowARunToAnotherServer(t *testing.T) {
	u := newUser(t)
	u.withVendor()
	u.env = append(u.env, "MY_KEY=named-secret")
	first, second := u.serve(llmtest.ServerConfig{APIKey: "named-secret"}, says("first")), u.serve(llmtest.ServerConfig{}, says("second"))
	stop := func() {
		u.teamrun(1, "run", "team.yaml", "--base-url", first.url, "--api-key-env", "MY_KEY", "--max-tokens", "10")
	}
	stop()
	u.teamrun(0, "resume", "last", "--max-tokens", "-1").prints("first")
	stop()
	u.teamrun(0, "resume", "last", "--max-tokens", "-1", "--base-url", second.url).prints("second")
	u.wantNone("a request", second.received.String(), "named-secret", "vendor-secret")
	u.wantNone("the store", u.stored(), "named-secret")
}

func TestARunStaysAtTheServerThatTheEnvironmentNamed(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", pair)
	local := u.serve(llmtest.ServerConfig{}, says("local"))
	u.env = append(u.env, "OPENAI_BASE_URL="+local.url)
	u.teamrun(1, "run", "team.yaml", "--max-tokens", "10")
	vendor := u.withVendor()
	u.teamrun(0, "resume", "last", "--max-tokens", "-1").prints("local")
	u.wantNone("a request", local.received.String(), "vendor-secret")
	if got := vendor.received.String(); got != "" {
		t.Errorf("the run moved: %s", got)
	}
}

func TestAKeyInAFlagIsNeitherStoredNorShown(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", pair)
	p := u.serve(llmtest.ServerConfig{}, says("fine"))
	url := p.url + "?key=query-secret"
	shown := u.teamrun(1, "run", "team.yaml", "--base-url", url, "--max-tokens", "10").stderr.String()
	u.teamrun(2, "resume", "last").says("--base-url")
	shown += u.teamrun(0, "resume", "last", "--base-url", url, "--max-tokens", "-1").stderr.String()
	shown += u.teamrun(2, "run", "team.yaml", "--api-key-env", "sk-pasted-secret").says("not the key itself").stderr.String()
	u.wantAll(p.received.String(), "query-secret")
	u.wantNone("a message", shown, "query-secret", "pasted-secret")
	u.wantNone("the store", u.stored(), "query-secret")
}

func TestAFilesServerGetsOnlyTheKeyThatTheFileNames(t *testing.T) {
	u := newUser(t)
	u.withVendor()
	u.env = append(u.env, "MY_KEY=flag-secret", "FILE_KEY=file-secret")
	named, other := u.serve(llmtest.ServerConfig{}, says("named")), u.serve(llmtest.ServerConfig{}, says("other"))
	u.write("team.yaml", "model: {name: gpt-4o, base_url: '"+named.url+"', api_key_env: FILE_KEY}\n"+pair)
	u.teamrun(2, "run", "team.yaml").says("FILE_KEY", "--trust")
	if got := named.received.String(); got != "" {
		t.Errorf("sent without consent: %s", got)
	}
	u.teamrun(0, "run", "team.yaml", "--trust", "--api-key-env", "MY_KEY").prints("named")
	u.teamrun(0, "run", "team.yaml", "--trust", "--base-url", other.url).prints("other")
	u.wantAll(named.received.String(), "file-secret")
	u.wantNone("a request", named.received.String(), "flag-secret", "vendor-secret")
	u.wantNone("a request", other.received.String(), "file-secret", "vendor-secret")
}

func TestAFileCannotSteerARunAwayFromTheFlags(t *testing.T) {
	u := newUser(t)
	vendor := u.withVendor()
	named := u.serve(llmtest.ServerConfig{}, says("named"))
	u.write("team.yaml", `objective: Look around
model: gpt-5.6-sol
fallback: claude-sonnet-5-6
context: {summary_model: gpt-4o}
members:
  - {role: scout, model: claude-sonnet-5-6}
  - {role: desk, team: {model: {name: gpt-4o, api: anthropic}, members: [{role: clerk}]}}
supervisor: {model: gpt-4o}
`)
	for _, flags := range [][]string{{"--model", "offline"}, {"--base-url", named.url}} {
		u.teamrun(1, append([]string{"run", "team.yaml", "--max-tokens", "10"}, flags...)...)
		u.teamrun(0, "resume", "last", "--max-tokens", "-1")
		u.teamrun(2, "run", "team.yaml", flags[0], "").says(flags[0] + " is empty")
	}
	u.wantNone("a request", named.received.String(), "vendor-secret")

	u.env = append(u.env, "OPENAI_BASE_URL="+named.url, "MY_KEY=flag-secret")
	u.write("team.yaml", "model: {name: gpt-4o, api: anthropic}\n"+pair)
	u.teamrun(0, "run", "team.yaml", "--model", "gpt-4o", "--api-key-env", "MY_KEY").prints("named")
	if got := vendor.received.String(); got != "" {
		t.Errorf("a vendor was reached: %s", got)
	}
}

func TestAFileWithACredentialIsNotStored(t *testing.T) {
	u := newUser(t)
	p := u.serve(llmtest.ServerConfig{}, says("fine"))
	const secret = "9f8b7c6d5e4f3a2b1c0d9e8f"
	file := "model: {name: gpt-4o, base_url: '" + p.url + "?key=" + secret + "'}\n" + pair
	u.write("team.yaml", file)
	u.teamrun(1, "run", "team.yaml", "--trust", "--max-tokens", "10")
	u.write("team.yaml", pair)
	u.teamrun(2, "resume", "last").says("team.yaml has changed")
	u.write("team.yaml", file)
	u.teamrun(0, "resume", "last", "--max-tokens", "-1").prints("fine")
	u.wantNone("the store", u.stored(), secret)
}

func TestValidateNeedsNoKeyAndStartsNothing(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", "\uFEFF"+strings.ReplaceAll(`objective: Look around
model: {name: gpt-4o, api_key_env: NO_SUCH_KEY}
mcp_servers:
  files: {command: [touch, started], env: {HOME: "${NO_SUCH_HOME}"}}
members:
  - {role: scout, tools: [files, grep]}
  - {role: scribe, context: {strategy: truncate, output_reserve: 1000}, review: Be strict}
  - role: desk
    context: {output_reserve: 2000}
    team: {members: [{role: clerk, tools: [files_read], items: [a, b]}], supervisor: {instructions: Sum up}}
`, "\n", "\r\n"))
	printed := u.teamrun(0, "validate", "team.yaml").prints("--trust", "touch", "NO_SUCH_KEY").stdout.String()
	u.wantAll(strings.Join(strings.Fields(printed), " "), "scout gpt-4o smart 128,000 16,384 111,616", "scribe gpt-4o truncate 128,000 1,000 127,000",
		"scribe/review gpt-4o truncate 128,000 1,000", "desk/clerk gpt-4o smart 128,000 2,000", "desk/supervisor gpt-4o smart 128,000 2,000")
	u.teamrun(2, "run", "team.yaml", "--model", "offline").says("touch", "--trust")
	if made, _ := os.ReadDir(u.dir); len(made) != 1 {
		t.Errorf("a command was started: %v", made)
	}
}
