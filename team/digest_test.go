package team_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

var (
	findingForm = regexp.MustCompile(`found<(\d+)-(\d+)>`)
	itemLine    = regexp.MustCompile(`(?:Your item: |Task: Brief )(\d+)`)
)

// finding buries the one thing that matters in the middle of a result.
func finding(n, tokens int) string {
	return fmt.Sprintf("%sfound<%d-%[2]d> %[1]s", filler(tokens/2), n)
}

// tally answers with the ranges of the findings that a request shows.
func tally(_ context.Context, req *llm.Request) llmtest.Reply {
	var ranges [][2]int
	for _, match := range findingForm.FindAllStringSubmatch(llmtest.Text(req), -1) {
		from, _ := strconv.Atoi(match[1])
		to, _ := strconv.Atoi(match[2])
		if last := len(ranges) - 1; last >= 0 && ranges[last][1]+1 == from {
			ranges[last][1] = to
		} else {
			ranges = append(ranges, [2]int{from, to})
		}
	}
	words := []string{"I"}
	for _, r := range ranges {
		words = append(words, fmt.Sprintf("found<%d-%d>", r[0], r[1]))
	}
	return llmtest.Say(strings.Join(words, " "))
}

// finders returns a model whose role "finder" reports its item, and whose roles with no script tally.
func finders(window, tokens int, others script) *llmtest.Model {
	model := llmtest.Respond(func(ctx context.Context, req *llm.Request) llmtest.Reply {
		switch role := roleOf(req); {
		case others[role] != nil:
			return others[role](ctx, req)
		case role == "finder":
			n, _ := strconv.Atoi(itemLine.FindStringSubmatch(llmtest.Text(req))[1])
			return llmtest.Say(finding(n, tokens))
		}
		return tally(ctx, req)
	})
	model.Spec.Window = window
	return model
}

func finder(items int) team.Member {
	m := team.Member{Role: "finder"}
	for i := range items {
		m.Items = append(m.Items, strconv.Itoa(i+1))
	}
	return m
}

func digestsIn(result *team.Result) (paths []string) {
	for _, a := range result.Agents {
		if strings.Contains(a.Path, "/digest@") {
			paths = append(paths, a.Path)
		}
	}
	return paths
}

func TestEveryResultIsReadHoweverManyThereAre(t *testing.T) {
	var huge strings.Builder
	for n := 1; n <= 300; n++ {
		huge.WriteString(finding(n, 430))
	}
	var briefs llmtest.Reply
	for n := 1; n <= 40; n++ {
		briefs.Calls = append(briefs.Calls, llm.ToolCall{Name: "delegate", Arguments: fmt.Sprintf(`{"role":"finder","brief":"Brief %d"}`, n)})
	}
	many, needs := script{"author": play(llmtest.Say(huge.String()))}, []string{"finder"}
	for n, m := range numbered(300, team.Member{}) {
		many[m.Role] = play(llmtest.Say(finding(n+1, 430)))
	}
	many["lead"] = func(ctx context.Context, req *llm.Request) llmtest.Reply {
		if replies(req) == 0 {
			return briefs
		}
		return tally(ctx, req)
	}
	for name, c := range map[string]struct {
		team.Config
		tokens, findings int
	}{
		"items":    {team.Config{Members: []team.Member{finder(300)}, Supervisor: &team.Member{}}, 430, 300},
		"members":  {team.Config{Members: numbered(300, team.Member{}), Supervisor: &team.Member{}}, 430, 300},
		"needs":    {team.Config{Members: []team.Member{finder(300), {Role: "user", Needs: needs, Tools: tool("look", strconv.Itoa)}}}, 430, 300},
		"one huge": {team.Config{Members: members("author"), Supervisor: &team.Member{}}, 0, 300},
		"briefs":   {team.Config{Members: members("finder"), Process: team.Supervised, Supervisor: &team.Member{Role: "lead"}}, 3000, 40},
		"shared":   {team.Config{Members: []team.Member{finder(300)}, Supervisor: &team.Member{}, Context: policy.Config{Policy: policy.Shared, SharedTokens: 5000}}, 430, 300},
	} {
		for _, window := range []int{8192, 128_000} {
			t.Run(fmt.Sprint(name, window), func(t *testing.T) {
				c.Model = finders(window, c.tokens, many)
				result := run(t, c.Config)
				if want := fmt.Sprintf("I found<1-%d>", c.findings); result.Output != want || digestsIn(result) == nil {
					t.Errorf("got %q from %d digests, want %q", result.Output, len(digestsIn(result)), want)
				}
			})
		}
	}
}

func TestAnswersThatFitTheWindowAreShownWholeThoughTheyPassTheCapOnResults(t *testing.T) {
	var sent atomic.Int32
	model := script{
		"supervisor": play(send(slices.Repeat([]string{"a"}, 20)...), llmtest.Say("final")),
		"a":          func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Say(finding(int(sent.Add(1)), 2000)) },
	}.model()
	result := run(t, team.Config{Model: model, Process: team.Supervised, Members: members("a")})
	for n := 1; n <= 20; n++ {
		requireContains(t, lastSeenBy(model, "supervisor"), finding(n, 2000))
	}
	if digests := digestsIn(result); digests != nil {
		t.Error(digests)
	}
}

func TestAReviewerReadsAllOfALongDraft(t *testing.T) {
	model := finders(8192, 0, script{
		"writer": play(llmtest.Say(finding(7, 40_000))),
		"reviewer of writer": func(_ context.Context, req *llm.Request) llmtest.Reply {
			return llmtest.Say(fmt.Sprintf(`{"approved":%t}`, !strings.Contains(llmtest.Text(req), "found<7-7>")))
		},
	})
	result, err := newTeam(t, team.Config{Model: model, Members: []team.Member{{Role: "writer", Review: &team.Review{Rounds: 1}}}}).Run(t.Context(), "Write.")
	if !errors.Is(err, team.ErrPartial) || !strings.Contains(result.Error, "not approved") {
		t.Errorf("%s: %v", result.Status, err)
	}
}

func TestADigestsHandleLeadsToItsOriginals(t *testing.T) {
	handles := regexp.MustCompile(`handle=(\d+) offset=(\d+)\)\n.*found<(\d+)-`)
	var first string
	model := finders(8192, 430, script{
		"digest writer for supervisor": func(ctx context.Context, req *llm.Request) llmtest.Reply {
			return llmtest.Say(filler(100) + tally(ctx, req).Text) // long enough to need more stages
		},
		"supervisor": func(_ context.Context, req *llm.Request) llmtest.Reply {
			if replies(req) > 0 {
				return llmtest.Say(req.Messages[len(req.Messages)-1].Text)
			}
			all := handles.FindAllStringSubmatch(llmtest.Text(req), -1)
			last := all[len(all)-1]
			first = last[3]
			return llmtest.Call("recall", fmt.Sprintf(`{"handle":%s,"offset":%s}`, last[1], last[2]))
		},
	})
	result := run(t, team.Config{Model: model, Members: []team.Member{finder(300)}, Supervisor: &team.Member{}})
	n, _ := strconv.Atoi(first)
	requireContains(t, result.Output, "]\n## "+first+"\n\n"+finding(n, 430))
	if n == 1 || !slices.Contains(digestsIn(result), "supervisor/digest@2-2") {
		t.Errorf("the last digest began at %d, among %v", n, digestsIn(result))
	}
}

func TestDigestsAreWrittenSideBySideWithinTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var atWork, most atomic.Int32
		model := finders(8192, 430, script{"digest writer for supervisor": func(ctx context.Context, req *llm.Request) llmtest.Reply {
			defer atWork.Add(-1)
			if atWork.Add(1) > 4 {
				t.Error("the limit on concurrency was passed")
			}
			<-time.After(time.Second / 2)
			if atWork.Load() == 4 {
				most.Store(4)
			}
			<-time.After(time.Second / 2)
			return tally(ctx, req)
		}})
		run(t, team.Config{Model: model, Members: []team.Member{finder(100)}, Supervisor: &team.Member{}, Limits: policy.Limits{Concurrency: 4, Delegations: 1}})
		if most.Load() != 4 {
			t.Error("the digests did not use all slots")
		}
	})
}

func TestAResumeWritesOnlyTheMissingDigests(t *testing.T) {
	for name, limits := range map[string]policy.Limits{"a failure": {}, "a limit": {Tokens: 80_000}} {
		t.Run(name, func(t *testing.T) {
			var broken atomic.Bool
			var written atomic.Int32
			broken.Store(limits.Tokens == 0)
			digester := script{"digest writer for supervisor": func(ctx context.Context, req *llm.Request) llmtest.Reply {
				if broken.Load() && strings.Contains(llmtest.Text(req), "found<50-50>") {
					return outOfQuota
				}
				written.Add(1)
				return tally(ctx, req)
			}}
			cfg := team.Config{
				Model: finders(8192, 430, digester), Members: []team.Member{finder(100)}, Supervisor: &team.Member{}, Limits: limits,
				Store: openStore(t, filepath.Join(t.TempDir(), "runs.db")),
			}
			first, _ := newTeam(t, cfg).Run(t.Context(), "Go.")
			if first.Status != memory.Partial || written.Load() == 0 || len(first.Missing) != 1 || first.Missing[0].Path != "supervisor" {
				t.Fatalf("%s after %d digests, lacking %+v", first.Status, written.Load(), first.Missing)
			}
			requireContains(t, first.Output, finding(50, 430))
			requireLacks(t, first.Output, "digest@")

			broken.Store(false)
			cfg.Model, cfg.Limits = finders(12_000, 430, digester), policy.Limits{}
			second, err := newTeam(t, cfg).Resume(t.Context(), first.RunID)
			if err != nil || second.Output != "I found<1-100>" || int(written.Load()) != len(digestsIn(second)) {
				t.Errorf("%q, %v; %d digests took %d calls", second.Output, err, len(digestsIn(second)), written.Load())
			}
		})
	}
}

func TestResultsAreReadThoughTheWindowShrinksFirst(t *testing.T) {
	const want = "I found<1-100>"
	cfg := team.Config{Members: []team.Member{finder(100)}, Supervisor: &team.Member{}, Store: memory.NewInMemory()}
	for _, window := range []int{32_000, 128_000} { // in which digests are due, and in which all fit
		broken := finders(window, 430, script{"supervisor": play(outOfQuota), "digest writer for supervisor": play(outOfQuota)})

		cfg.Model, cfg.Fallback = broken, nil
		first, _ := newTeam(t, cfg).Run(t.Context(), "Go.")
		cfg.Model = finders(4096, 430, nil)
		if result, err := newTeam(t, cfg).Resume(t.Context(), first.RunID); err != nil || result.Output != want {
			t.Errorf("a resume from %d: %q, %v", window, result.Output, err)
		}

		cfg.Model, cfg.Fallback = broken, finders(4096, 430, nil)
		if result := run(t, cfg); result.Output != want {
			t.Errorf("a fallback from %d: %q", window, result.Output)
		}

		cfg.Model, cfg.Fallback = boaster{finders(8192, 430, nil), window}, nil
		if result := run(t, cfg); result.Output != want {
			t.Errorf("a server that claims %d: %q", window, result.Output)
		}
	}
}

// A boaster claims a larger window than it has.
type boaster struct {
	llm.Model
	window int
}

func (b boaster) Info() llm.Info {
	info := b.Model.Info()
	info.Window = b.window
	return info
}

func TestDigestsThatAreNoShorterFailTheReader(t *testing.T) {
	model := finders(8192, 430, script{"digest writer for supervisor": func(_ context.Context, req *llm.Request) llmtest.Reply {
		return llmtest.Say(req.Messages[len(req.Messages)-1].Text)
	}})
	result, err := newTeam(t, team.Config{Model: model, Members: []team.Member{finder(30)}, Supervisor: &team.Member{}}).Run(t.Context(), "Go.")
	if !errors.Is(err, team.ErrPartial) || slices.Contains(digestsIn(result), "supervisor/digest@2-1") {
		t.Fatalf("%v, after %v", err, digestsIn(result))
	}
	requireContains(t, result.Error, "supervisor failed", "hardly shorter")
}

func TestAnyWindowReadsAllOrFailsTheReader(t *testing.T) {
	each, done := finder(20), 0
	each.Model = finders(128_000, 430, nil)
	for window := 200; window < 2000; window += 60 {
		result, err := newTeam(t, team.Config{Model: finders(window, 0, nil), Members: []team.Member{each}, Supervisor: &team.Member{}}).Run(t.Context(), "Go.")
		if err == nil && result.Output == "I found<1-20>" {
			done++
		} else if err == nil || !strings.Contains(result.Error, "larger window") {
			t.Errorf("in %d tokens: %.80q, %v", window, result.Output, err)
		}
	}
	if done < 10 {
		t.Errorf("only %d windows were large enough", done)
	}
}

func TestTheOfflineModelWritesDigests(t *testing.T) {
	reports := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		item, score := itemLine.FindStringSubmatch(llmtest.Text(req))[1], 2
		if item == "137" {
			score = 9
		}
		return llmtest.Say(fmt.Sprintf("1. [score %d] file%s.go:1: a fault\n   > %s", score, item, filler(40)))
	})
	each := finder(300)
	each.Model = reports
	result := run(t, team.Config{Model: offline.New(offline.Config{Window: 4096}), Members: []team.Member{each}, Supervisor: &team.Member{}})
	requireContains(t, result.Output, "1. [score 9] file137.go:1")
}

func BenchmarkASupervisorReadsAllItems(b *testing.B) {
	for _, items := range []int{1000, 10_000} {
		for _, window := range []int{8192, 128_000} {
			for _, store := range []string{"memory", "sqlite"} {
				b.Run(fmt.Sprintf("items=%d/window=%d/%s", items, window, store), func(b *testing.B) {
					model := finders(window, 430, nil)
					model.Forget = true
					cfg := team.Config{Model: model, Members: []team.Member{finder(items)}, Supervisor: &team.Member{}}
					if store == "sqlite" {
						cfg.Store = openStore(b, filepath.Join(b.TempDir(), "runs.db"))
					}
					for b.Loop() {
						result := run(b, cfg)
						if result.Output != fmt.Sprintf("I found<1-%d>", items) {
							b.Fatal(result.Output)
						}
						b.ReportMetric(float64(len(digestsIn(result))), "digests")
						b.ReportMetric(float64(result.Spend.Total()), "tokens")
					}
				})
			}
		}
	}
}
