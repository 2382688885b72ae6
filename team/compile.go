package team

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/tools"
)

// compile checks a team and builds the nodes that do its work.
func compile(cfg Config) (g *group, err error) {
	g = &group{
		shared:   sharedctx.SharedContext{Objective: cfg.Objective, Constraints: slices.Clone(cfg.Constraints), ExcerptLength: cfg.ExcerptLength},
		members:  make(map[string]*member, len(cfg.Members)),
		failFast: cfg.FailFast,
		client:   cfg.Client,
	}
	if g.context, err = cfg.Context.Resolve(); err != nil {
		return nil, err
	}
	if cfg.ExcerptLength < sharedctx.NoExcerpts {
		return nil, errors.New("the excerpt length cannot be negative, unless it is sharedctx.NoExcerpts")
	}
	if err := arrange(&cfg); err != nil {
		return nil, err
	}
	if err := checkGraph(&cfg); err != nil {
		return nil, err
	}
	if err := checkToolChoice(&cfg); err != nil {
		return nil, err
	}
	g.plan(&cfg)
	g.receivers = cfg.receivers()
	if err := placeOutput(&cfg, g.finals); err != nil {
		return nil, err
	}
	typeLists(cfg.Members)
	if writer := answerWriter(&cfg, g.finals); writer != nil {
		g.writer = writer.Role
		g.typed = writer.When == nil && (writer.Output != nil || writer.typed() && !writer.fansOut())
	}

	for _, m := range cfg.Members {
		if g.members[m.Role], err = g.compileMember(&cfg, m); err != nil {
			return nil, err
		}
	}
	if cfg.Supervisor != nil {
		if g.supervisor, err = g.compileMember(&cfg, *cfg.Supervisor); err != nil {
			return nil, err
		}
	}
	return g, g.planHandoffs(&cfg)
}

// arrange spells the process out as needs and delegates, on copies of the members.
func arrange(cfg *Config) error {
	cfg.Members = slices.Clone(cfg.Members)
	process := cmp.Or(suggest.Normalize(cfg.Process), Parallel)
	if cfg.Supervisor != nil || process == Supervised {
		cfg.Supervisor = supervisorFor(cfg, process)
	}
	switch process {
	case Parallel:
	case Sequential:
		previous := ""
		for i := range cfg.Members {
			if m := &cfg.Members[i]; !m.OnCall {
				if previous != "" && !slices.Contains(m.after(), previous) {
					m.Needs = append(slices.Clip(m.Needs), previous)
				}
				previous = m.Role
			}
		}
	case Supervised:
		for i := range cfg.Members {
			cfg.Members[i].OnCall = true
		}
	default:
		return suggest.Unknown("process", cfg.Process, []string{Parallel, Sequential, Supervised})
	}
	return nil
}

// answerWriter returns the member whose result is the team's answer, or nil if several make it up.
func answerWriter(cfg *Config, finals []string) *Member {
	if cfg.Supervisor != nil || len(finals) != 1 {
		return cfg.Supervisor
	}
	return &cfg.Members[slices.IndexFunc(cfg.Members, func(m Member) bool { return m.Role == finals[0] })]
}

// placeOutput gives the team's output type to the member that writes the answer.
func placeOutput(cfg *Config, finals []string) error {
	if cfg.Output == nil {
		return nil
	}
	writer := answerWriter(cfg, finals)
	if writer == nil || writer.Output != nil || writer.fansOut() {
		return errors.New("a team that has an Output, or that lists items for another member, needs a supervisor, or one last member, that has no Output or items of its own")
	}
	if writer.Func != nil || writer.When != nil {
		return fmt.Errorf("%s writes the team's answer, which has an Output, so it must be an agent or a team that always runs", writer.Role)
	}
	writer.Output = cfg.Output
	receivers := cfg.receivers()
	for _, m := range cfg.everyone() {
		if m == writer || !receivers[m.Role] {
			continue
		}
		if m.Output != nil {
			return fmt.Errorf("%s may be handed the conversation and write the team's answer, so it cannot have an Output of its own", m.Role)
		}
		m.Output = cfg.Output
	}
	return nil
}

func (m *Member) fansOut() bool { return m.Items != nil || m.ItemsFrom != "" }

// timeoutIn returns how long the member may work in a team, or zero if that is for ever.
func (m *Member) timeoutIn(cfg *Config) time.Duration {
	return max(0, cmp.Or(m.Timeout, cfg.MemberTimeout, defaultMemberTimeout))
}

// toolsIn returns the member's tools in a team.
func (m *Member) toolsIn(cfg *Config) []tools.Tool {
	var own []tools.Tool
	if len(m.Delegates) > 0 {
		own = append(own, delegateTool(cfg.everyone(), m.Delegates))
	}
	if len(m.Handoffs) > 0 {
		own = append(own, handoffTool(cfg.everyone(), m.Handoffs))
	}
	if own == nil {
		return m.Tools
	}
	return append(own, m.Tools...) // first, so that they stay loaded however many tools follow
}

func (g *group) compileMember(cfg *Config, m Member) (*member, error) {
	compiled := &member{role: m.Role, onCall: m.OnCall, needs: slices.Clone(m.Needs), after: slices.Clone(m.after()), when: m.When, timeout: m.timeoutIn(cfg)}
	g.everyone = append(g.everyone, compiled)
	if len(m.Needs) > 0 {
		compiled.needed = make(map[string]bool, len(m.Needs))
		for _, role := range m.Needs {
			compiled.needed[role] = true
		}
	}
	var err error
	switch {
	case m.Func != nil:
		compiled.node = &goStep{fn: m.Func, timeout: compiled.timeout}
	case m.Team != nil:
		compiled.node, err = compileNested(cfg, &m)
	default:
		if g.isExcerpted(cfg, &m) {
			m.Rules = append(slices.Clip(m.Rules), g.shared.ExcerptRule())
		}
		m.Settings = settingsOf(cfg.Settings, m.Settings, m.toolsIn(cfg))
		compiled.node, err = g.compileWorker(cfg, &m, compiled, m.Role)
	}
	if err != nil {
		return nil, err
	}
	if r := m.Review; r != nil {
		reviewer := Member{
			Role: m.Role, Instructions: r.Instructions, Rules: []string{reviewRule}, Tools: r.Tools,
			Model: firstModel(r.Model, m.Model), Context: m.Context, Timeout: m.Timeout, Output: agent.OutputOf[verdict](),
			Settings: asideFrom(cfg.Settings.With(m.Settings)).With(r.Settings),
		}
		critic, err := g.compileWorker(cfg, &reviewer, compiled, "reviewer of "+m.Role)
		if err != nil {
			return nil, err
		}
		compiled.node = &reviewLoop{writer: compiled.node, critic: critic, rounds: cmp.Or(r.Rounds, defaultRounds)}
	}
	if m.fansOut() {
		compiled.node = &fanOut{each: compiled.node, items: slices.Clone(m.Items), from: m.ItemsFrom, typed: m.Output != nil || m.Func != nil && m.Func.typed}
	}
	return compiled, nil
}

// isExcerpted reports whether some peer may see just the start of what a member writes, and the
// member is free to choose that start. One that talks to the user writes for the user.
func (g *group) isExcerpted(cfg *Config, m *Member) bool {
	answersUser := m.Role == g.writer || len(m.Handoffs) > 0 || g.receivers[m.Role]
	if !g.shared.HasExcerpts() || answersUser || m.Output != nil || m.fansOut() {
		return false
	}
	return len(cfg.Members)-1 > len(g.dependants[m.Role])+len(m.after())
}

func (g *group) compileWorker(cfg *Config, m *Member, of *member, role string) (*worker, error) {
	config := agent.Config{
		Name: m.Role, Model: firstModel(m.Model, cfg.Model), Fallback: cfg.Fallback, Settings: m.Settings,
		Instructions: m.Instructions, Rules: m.Rules, Skills: m.Skills, Facts: slices.Concat(cfg.Facts, m.Facts),
		Tools: m.toolsIn(cfg), Output: m.Output, Context: m.Context.Over(cfg.Context),
		Limits: cfg.Limits, Client: cfg.Client, Hooks: cfg.Hooks, Logger: cfg.Logger,
	}
	a, err := agent.New(config)
	if err != nil {
		return nil, err
	}
	w := &worker{
		agent: a, guest: func() (host.Guest[agent.Event], error) { return host.GuestOf(a), nil }, group: g, member: of, role: role,
		timeout: m.timeoutIn(cfg), delegates: slices.Clone(m.Delegates),
	}
	if g.context.Policy == policy.Shared {
		g.sharers = append(g.sharers, sharer{config.Model, config.Context})
	}
	w.digester = digesterFor(w)
	return w, nil
}

// compileNested builds a member's team anew, within the outer team's run and rules.
func compileNested(outer *Config, m *Member) (node, error) {
	cfg := m.Team.config
	cfg.Limits, cfg.Client, cfg.Logger = outer.Limits, outer.Client, outer.Logger
	cfg.FailFast = cfg.FailFast || outer.FailFast
	cfg.Objective = cmp.Or(cfg.Objective, outer.Objective)
	cfg.Constraints, cfg.Facts = slices.Concat(outer.Constraints, cfg.Constraints), slices.Concat(outer.Facts, cfg.Facts)
	cfg.Hooks, cfg.Fallback = slices.Concat(outer.Hooks, cfg.Hooks), firstModel(cfg.Fallback, outer.Fallback)
	cfg.Output, cfg.MemberTimeout = cmp.Or(m.Output, cfg.Output), cmp.Or(m.Timeout, cfg.MemberTimeout, outer.MemberTimeout)
	cfg.Settings = outer.Settings.With(m.Settings).With(cfg.Settings)
	if !anyCanCall(&cfg, cfg.Settings) && m.Settings.ToolChoice == "" && cfg.Settings.ForcesCall() {
		cfg.Settings.ToolChoice = ""
	}
	inherited := m.Context.Over(outer.Context)
	inherited.Policy, inherited.SharedTokens = "", 0 // a ledger belongs to one team
	cfg.Context = cfg.Context.Over(inherited)

	g, err := compile(cfg)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.Role, err)
	}
	g.charge = m.Instructions
	return g, nil
}

func firstModel(model, otherwise llm.Model) llm.Model {
	if model != nil {
		return model
	}
	return otherwise
}
