package team_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

var seeds = flag.Int("seeds", 80, "how many random teams to run")

// A dealer makes random teams, and keeps the configs of the nested ones.
type dealer struct {
	*rand.Rand
	t      *testing.T
	model  llm.Model
	nested map[*team.AgentTeam]team.Config
}

func (d *dealer) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d *dealer) team(depth int) team.Config {
	cfg := team.Config{Model: d.model}
	helper := d.member("helper", depth)
	helper.OnCall = true
	sender := func(m *team.Member) {
		if m.Team == nil && d.oneIn(3) {
			m.Delegates = []string{helper.Role}
		}
	}
	var roles []string
	for i := range 1 + d.IntN(3) {
		m := d.member(fmt.Sprint("m", i), depth)
		m.Needs = slices.DeleteFunc(slices.Clone(roles), func(string) bool { return d.oneIn(2) })
		sender(&m)
		if m.Items == nil && d.oneIn(4) {
			m.ItemsFrom = fmt.Sprint("planner", i)
			cfg.Members = append(cfg.Members, team.Member{Role: m.ItemsFrom, Review: d.review()})
		}
		cfg.Members, roles = append(cfg.Members, m), append(roles, m.Role)
	}
	if !d.oneIn(3) {
		cfg.Supervisor = &team.Member{Role: "supervisor", Review: d.review()}
		sender(cfg.Supervisor)
	}
	sends := func(m team.Member) bool { return m.Delegates != nil }
	if slices.ContainsFunc(cfg.Members, sends) || cfg.Supervisor != nil && sends(*cfg.Supervisor) {
		cfg.Members = append(cfg.Members, helper)
	}
	if d.oneIn(5) {
		cfg.Context.Policy = policy.Shared
	}
	return cfg
}

func (d *dealer) member(role string, depth int) team.Member {
	m := team.Member{Role: role, Review: d.review()}
	if depth < 2 && d.oneIn(6+depth*6) {
		cfg := d.team(depth + 1)
		m.Team = newTeam(d.t, cfg)
		d.nested[m.Team] = cfg
	}
	if d.oneIn(4) {
		for i := range 1 + d.IntN(6/(depth+1)) {
			m.Items = append(m.Items, markOf(role, depth, i))
		}
	}
	return m
}

func (d *dealer) review() *team.Review {
	if d.oneIn(4) {
		return &team.Review{Rounds: 4}
	}
	return nil
}

// A judge holds a run that is done to what the server saw. Its methods take the marks
// that some work must have been shown, and return those that its result has.
type judge struct {
	*server
	result *team.Result
	nested map[*team.AgentTeam]team.Config
	faults []string
}

func (j *judge) faultf(format string, args ...any) {
	j.faults = append(j.faults, fmt.Sprintf(format, args...))
}

func (j *judge) team(cfg team.Config, path string, given []string) (marks []string) {
	results, needed := map[string][]string{}, map[string]bool{}
	var all []string
	for _, m := range cfg.Members {
		if m.OnCall {
			continue
		}
		must := slices.Clone(given)
		for _, role := range m.Needs {
			must, needed[role] = append(must, results[role]...), true
		}
		if m.ItemsFrom != "" {
			m.Items, needed[m.ItemsFrom] = append([]string{}, results[m.ItemsFrom]...), true
		}
		results[m.Role] = j.member(cfg, m, logid.Child(path, m.Role), must)
		all = append(all, results[m.Role]...)
	}
	if cfg.Supervisor != nil {
		return j.member(cfg, *cfg.Supervisor, j.newestSupervisor(path), append(all, given...))
	}
	for role, result := range results {
		if !needed[role] {
			marks = append(marks, result...)
		}
	}
	return marks
}

// newestSupervisor returns the path of the last of a team's supervisors.
func (j *judge) newestSupervisor(team string) string {
	path := logid.Child(team, "supervisor")
	for round := 2; ; round++ {
		next := logid.Child(team, fmt.Sprint("supervisor@", round))
		if j.result.Agent(next) == nil {
			return path
		}
		path = next
	}
}

func (j *judge) member(cfg team.Config, m team.Member, path string, given []string) (marks []string) {
	if m.Items == nil {
		return j.reviewed(cfg, m, path, given)
	}
	for i, item := range m.Items {
		marks = append(marks, j.reviewed(cfg, m, fmt.Sprint(path, "/", i+1), append(slices.Clip(given), item))...)
	}
	return marks
}

func (j *judge) reviewed(cfg team.Config, m team.Member, path string, given []string) []string {
	if m.Review == nil {
		return j.work(cfg, m, path, given)
	}
	for round := 1; round <= m.Review.Rounds; round++ {
		review := fmt.Sprint(path, "/review-", round)
		if a := j.agents[review]; a != nil && strings.Contains(a.answer, "true") {
			marks := j.work(cfg, m, fmt.Sprint(path, "/draft-", round), given)
			j.agent(review, slices.Concat(given, marks))
			return marks
		}
	}
	j.faultf("%s was never approved", path)
	return nil
}

func (j *judge) work(cfg team.Config, m team.Member, path string, given []string) []string {
	if m.Team != nil {
		return j.team(j.nested[m.Team], path, given)
	}
	if a := j.agents[path]; a != nil {
		for _, call := range a.calls {
			given = slices.Concat(given, j.brief(cfg, path, markForm.FindString(call.Arguments)))
		}
	}
	return j.agent(path, given)
}

// brief returns the marks of any one sound answer to a brief.
func (j *judge) brief(cfg team.Config, sender, mark string) []string {
	helper := cfg.Members[len(cfg.Members)-1]
	for _, child := range j.result.Agents {
		if name, ok := strings.CutPrefix(child.Path, sender+"/helper@"); !ok || strings.Contains(name, "/") || child.Status != memory.Done {
			continue
		}
		trial := &judge{server: j.server, result: j.result, nested: j.nested}
		marks := trial.member(cfg, helper, child.Path, []string{mark})
		if trial.faults == nil {
			return marks
		}
	}
	j.faultf("the brief %s of %s was not answered", mark, sender)
	return nil
}

func (j *judge) agent(path string, given []string) []string {
	a, got := j.agents[path], j.result.Agent(path)
	if a == nil || !a.finished || got == nil || got.Output != a.answer {
		j.faultf("%s did not answer, or not with what it meant: %.300v", path, fmt.Sprint(got))
		return nil
	}
	for _, mark := range given {
		if !a.shown[mark] {
			j.faultf("%s was not shown %s", path, mark)
		}
	}
	return markForm.FindAllString(a.answer, -1)
}

var briefName = regexp.MustCompile(`@\d+\.\d+`)

func (j *judge) limits(limits policy.Limits) {
	sent := map[string]bool{}
	for path := range j.agents {
		briefs := briefName.FindAllStringIndex(path, -1)
		for _, at := range briefs {
			sent[path[:at[1]]] = true
		}
		if len(briefs) > limits.Depth {
			j.faultf("%s is too deep", path)
		}
	}
	if counted := j.result.Spend.Total(); counted < j.billed {
		j.faultf("the run counts %d tokens, and the server %d", counted, j.billed)
	}
	if j.billed > limits.Tokens || j.busiest > limits.Concurrency || len(sent) > limits.Delegations {
		j.faultf("%d tokens, %d calls at once and %d briefs pass %+v", j.billed, j.busiest, len(sent), limits)
	}
}

// playRandomTeam runs a seed's team, resuming it a few times, and returns how it ends.
func playRandomTeam(t *testing.T, seed uint64) *team.Result {
	d := &dealer{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, nested: map[*team.AgentTeam]team.Config{}}
	s := &server{seed: seed, trouble: []float64{0, 0.05, 0.15, 0.3}[d.IntN(4)], agents: map[string]*served{}}
	d.model = s.model([]int{4096, 8192, 32_000}[d.IntN(3)])
	cfg := d.team(0)
	cfg.Store, cfg.Hooks = memory.NewInMemory(), s.hooks()
	cfg.Limits = policy.Limits{Tokens: 2_000_000, Concurrency: 1 + d.IntN(6), Delegations: 100, Depth: 2}
	if d.oneIn(4) {
		cfg.Limits.Tokens, cfg.Limits.Delegations, cfg.Limits.Depth = 5000+d.IntN(60_000), 1+d.IntN(8), 1
	}
	if d.oneIn(4) {
		cfg.Fallback = s.model(4096)
	}
	ctx := t.Context()
	if d.oneIn(4) {
		var stop context.CancelFunc
		// Replies come at even times, so none is billed and lost in the same instant.
		ctx, stop = context.WithTimeout(ctx, time.Duration(1+2*d.IntN(40)))
		defer stop()
	}
	built := newTeam(t, cfg)
	result, err := built.Run(ctx, "Go.")
	for resumes := 0; ; resumes++ {
		j := &judge{server: s, result: result, nested: d.nested}
		j.limits(cfg.Limits)
		done := result.Status == memory.Done
		if done != (err == nil) || done && result.Missing != nil || errors.Is(err, team.ErrPartial) && result.Missing == nil || errors.Is(err, agent.ErrPaused) {
			j.faultf("the run is %s (%v), and lacks %v", result.Status, err, result.Missing)
		}
		if done {
			for _, mark := range j.team(cfg, "", nil) {
				if !strings.Contains(result.Output, mark) {
					j.faultf("the answer lacks %s", mark)
				}
			}
		}
		if j.faults != nil {
			t.Fatalf("after %d resumes:\n%s", resumes, strings.Join(j.faults[:min(len(j.faults), 5)], "\n"))
		}
		if done || resumes == 3 {
			return result
		}
		result, err = built.Resume(t.Context(), result.RunID)
	}
}

func TestDoneMeansDoneForRandomTeams(t *testing.T) {
	var played, done, digested int
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				result := playRandomTeam(t, seed)
				played++
				if result.Status != memory.Done {
					t.Log(result.Error)
					return
				}
				done++
				digested += min(1, len(digestsIn(result)))
			})
		})
	}
	t.Logf("of %d runs, %d ended done, and %d of those needed digests", played, done, digested)
	if played == *seeds && (done < played/4 || done == played || digested == 0) {
		t.Error("the runs are not varied enough to show anything")
	}
}
