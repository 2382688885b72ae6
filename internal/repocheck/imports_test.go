package repocheck_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/agentteam/agentteam/"

// dependencies returns all that each package of the module links, directly or not.
func dependencies(t *testing.T) map[string][]string {
	t.Helper()
	return listPackages(t, ".Deps")
}

// listPackages returns a field of go list for each package of the module.
func listPackages(t *testing.T, field string) map[string][]string {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join `+field+` " "}}`, "./...")
	list.Dir = "../.."
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	linked := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		linked[strings.TrimPrefix(fields[0], module)] = fields[1:]
	}
	return linked
}

// floorOf returns the top-level folder of one of the module's packages.
func floorOf(pkg string) string {
	floor, _, _ := strings.Cut(pkg, "/")
	return floor
}

func TestImportsRunDownwards(t *testing.T) {
	below := map[string][]string{
		"llm":       {},
		"sharedctx": {"llm", "memory"},
		"memory":    {"llm"},
		"tools":     {"llm"},
		"policy":    {"llm", "memory", "memory/episodic"},
		"agent":     {"llm", "memory", "memory/episodic", "memory/scope", "memory/search", "policy", "policy/gate", "tools", "sharedctx"},
		"team":      {"llm", "memory", "memory/episodic", "memory/scope", "memory/search", "policy", "policy/gate", "tools", "agent", "sharedctx"},
	}
	// An adapter may use its parent and what is below that. These few use another adapter.
	also := map[string][]string{
		"llm/bedrock":   {"llm/anthropic"},
		"llm/vertex":    {"llm/anthropic"},
		"team/report":   {"team/history"},
		"team/runs":     {"team/history"},
		"team/serve":    {"team/history", "team/report", "team/runs"},
		"team/teamfile": {"tools/builtin", "tools/mcp"},
	}

	for pkg, deps := range dependencies(t) {
		floor := floorOf(pkg)
		allowed, layered := below[floor]
		if !layered || strings.Contains(pkg, "/internal/") {
			continue
		}
		allowed = slices.Concat(allowed, also[pkg], []string{floor, "llm/tokens"})
		for _, dep := range deps {
			if ours, ok := strings.CutPrefix(dep, module); ok && !strings.Contains(dep, "/internal/") && !slices.Contains(allowed, ours) {
				t.Errorf("%s must not depend on %s", pkg, ours)
			}
		}
	}
}

// internal/host is the one exception. It is where agent and team meet, so it speaks of their limits
// and briefs, and Go would let only one of the two import it from a folder under either.
func TestInternalImportsNothingAboveLLMAndMemory(t *testing.T) {
	for pkg, deps := range dependencies(t) {
		if floorOf(pkg) != "internal" {
			continue
		}
		allowed := []string{"internal", "llm", "memory"}
		if strings.HasPrefix(pkg, "internal/host") {
			allowed = append(allowed, "policy", "sharedctx")
		}
		for _, dep := range deps {
			if ours, ok := strings.CutPrefix(dep, module); ok && !slices.Contains(allowed, floorOf(ours)) {
				t.Errorf("%s must not depend on %s", pkg, ours)
			}
		}
	}
}

func TestInternalHoldsOnlyWhatSeveralFloorsShare(t *testing.T) {
	users := map[string]map[string]bool{} // the floors that import each package
	for pkg, imports := range listPackages(t, ".Imports") {
		for _, imported := range imports {
			imported = strings.TrimPrefix(imported, module)
			if users[imported] == nil {
				users[imported] = map[string]bool{}
			}
			users[imported][floorOf(pkg)] = true
		}
	}
	for pkg, floors := range users {
		if floorOf(pkg) == "internal" && len(floors) == 1 {
			t.Errorf("only one floor imports %s, so it belongs in that floor's internal folder", pkg)
		}
	}
}

func TestAProgramLinksOnlyTheAdaptersThatItUses(t *testing.T) {
	linked := dependencies(t)
	for _, dep := range slices.Concat(linked["team"], linked["llm/openai"]) {
		for _, heavy := range []string{"temporal", "sqlite", "pgx", "anthropic", "charm", "cobra", "modelcontextprotocol", "opentelemetry", "yaml"} {
			if strings.Contains(dep, heavy) {
				t.Errorf("team and llm/openai link %s", dep)
			}
		}
	}
	for pkg, deps := range linked {
		usesTemporal := slices.ContainsFunc(deps, func(dep string) bool { return strings.HasPrefix(dep, "go.temporal.io/") })
		if want := pkg == "team/temporal" || pkg == "examples/distributed"; usesTemporal != want {
			t.Errorf("%s links Temporal: %v", pkg, usesTemporal)
		}
	}
}

func TestOnlyItsOwnAdapterLinksACloudsSDK(t *testing.T) {
	owners := map[string]string{
		"github.com/aws/": "llm/bedrock", "cloud.google.com/": "llm/vertex", "google.golang.org/api/": "llm/vertex",
	}
	for pkg, deps := range dependencies(t) {
		for sdk, owner := range owners {
			if links := slices.ContainsFunc(deps, func(dep string) bool { return strings.HasPrefix(dep, sdk) }); links != (pkg == owner) {
				t.Errorf("%s links %s: %v", pkg, sdk, links)
			}
		}
	}
}

func TestOnlyAProgramThatServesLinksServing(t *testing.T) {
	servers := []string{"team/serve", "cmd/teamrun", "examples/service"}
	for pkg, deps := range dependencies(t) {
		for _, dep := range deps {
			serving := dep == module+"team/runs" || dep == module+"team/serve" || strings.HasSuffix(dep, "/a2asrv")
			speaksA2A := strings.HasPrefix(dep, "github.com/a2aproject/") && pkg != "team/remote"
			if (serving || speaksA2A) && !slices.Contains(servers, pkg) {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}
