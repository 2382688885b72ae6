package teamfile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
	"github.com/agentteam/agentteam/tools/mcp"
)

// Options is what [File.Build] needs from its caller.
type Options struct {
	// Dir is the folder of the built-in tools: the current one by default.
	Dir string
	// Trusted grants all of [File.Needs].
	Trusted bool
	// SkipServers builds the team without its MCP servers and their tools, to look at
	// it rather than to run it. No command is started and none of their variables is read.
	SkipServers bool
	// Model makes a model. It is required, and is called once for each distinct spec.
	Model func(ModelSpec) (llm.Model, error)
}

// A ModelSpec is a model as a file names it. The zero value asks for the caller's default.
type ModelSpec struct {
	// Name is the model's name at its provider.
	Name string
	// BaseURL is another endpoint. It gets the key in APIKeyEnv, or none.
	BaseURL string
	// API is the endpoint's protocol: "chat", "responses" or "anthropic".
	API string
	// APIKeyEnv is the variable that holds the key.
	APIKeyEnv string
	// Window is the context window in tokens, if the model is not a known one.
	Window int
	// Deployment is the name by which Azure or a gateway knows the model.
	Deployment string
}

// Build makes the file's models and tools, and connects to its MCP servers. The caller
// adds a store and whatever else needs Go, and calls cleanup when the last run has ended.
//
// Unless opts.Trusted is set, a file that needs any permission gets an [*UntrustedError].
func (f *File) Build(ctx context.Context, opts Options) (cfg team.Config, cleanup func() error, err error) {
	if len(f.needs) > 0 && !opts.Trusted {
		return cfg, nil, &UntrustedError{f.name, f.Needs()}
	}
	if opts.Model == nil {
		return cfg, nil, errors.New("teamfile.Options needs a Model function")
	}
	b := &builder{faults: &faults{file: f.name}, doc: &f.doc, newModel: opts.Model, models: map[ModelSpec]llm.Model{}}
	if b.builtin, err = builtin.Named(cmp.Or(opts.Dir, "."), builtin.Names()...); err != nil {
		return cfg, nil, err
	}

	// First without the servers, so that none is started for a team that cannot run.
	var servers []mcp.Server
	if !opts.SkipServers {
		servers = b.servers()
	}
	cfg = b.document()
	if !b.none() {
		return team.Config{}, nil, errors.Join(b.list...)
	}
	if len(servers) == 0 {
		return cfg, func() error { return nil }, nil
	}
	if _, bounded := ctx.Deadline(); !bounded && cfg.Limits.Time > 0 {
		var cancel func()
		ctx, cancel = host.WithinTime(ctx, cfg.Limits)
		defer cancel()
	}
	if b.remote, err = mcp.Connect(ctx, servers...); err != nil {
		return team.Config{}, nil, &Error{f.name, f.doc.lineOf("mcp_servers"), err}
	}
	cfg = b.document()
	if !b.none() {
		return team.Config{}, nil, errors.Join(append(b.list, b.remote.Close())...)
	}
	return cfg, b.remote.Close, nil
}

// rehearse builds the team without tools or real models, so that package team can judge its shape.
func (f *File) rehearse(faults *faults) {
	b := &builder{faults: faults, doc: &f.doc, models: map[ModelSpec]llm.Model{}}
	b.newModel = func(ModelSpec) (llm.Model, error) { return understudy{}, nil }
	if cfg := b.document(); b.none() {
		b.compile(&f.doc.teamSpec, cfg)
	}
}

// An understudy is a model that is never called, and against which no budget is checked.
type understudy struct{ llm.Model }

func (understudy) Info() llm.Info { return llm.Info{Assumed: true, Price: &llm.Price{}} }

// A builder turns a checked document into a team's config.
type builder struct {
	*faults
	doc      *document
	newModel func(ModelSpec) (llm.Model, error)
	models   map[ModelSpec]llm.Model
	builtin  []tools.Tool
	remote   *mcp.Toolset // nil until the servers are connected
}

func (b *builder) document() team.Config {
	cfg := b.team(&b.doc.teamSpec, &modelSpec{})
	cfg.Limits = b.doc.Limits.Limits
	return cfg
}

func (b *builder) team(t *teamSpec, outer *modelSpec) team.Config {
	model := cmp.Or(t.Model, outer)
	cfg := team.Config{
		Model: b.model(model), Fallback: b.model(t.Fallback), Settings: b.settings(&t.Settings),
		Objective: t.Objective, Constraints: slices.Clone(t.Constraints), Facts: factsOf(t.Facts), ExcerptLength: t.ExcerptLength,
		Process: t.Process, Output: outputOf(t.Output), Context: b.context(&t.Context),
		MemberTimeout: t.MemberTimeout, FailFast: t.FailFast,
	}
	if t.sets("excerpt_length") && t.ExcerptLength == 0 {
		cfg.ExcerptLength = sharedctx.NoExcerpts
	}
	for _, m := range t.Members {
		cfg.Members = append(cfg.Members, b.member(m, model))
	}
	if t.Supervisor != nil {
		cfg.Supervisor = new(b.member(t.Supervisor, model))
	}
	return cfg
}

func (b *builder) member(m *memberSpec, teamModel *modelSpec) team.Member {
	member := team.Member{
		Role: m.Role.text, Instructions: m.Instructions, Rules: slices.Clone(m.Rules), Facts: factsOf(m.Facts),
		Tools: b.tools(m.Tools, m.AutoApprove), Output: outputOf(m.Output),
		Model: b.model(m.Model), Settings: b.settings(&m.Settings), Context: b.context(&m.Context), Timeout: m.Timeout,
		Needs: m.needs(), When: m.When.condition(), Delegates: texts(m.Delegates), Handoffs: texts(m.Handoffs), OnCall: m.OnCall,
		Items: slices.Clone(m.Items), ItemsFrom: m.ItemsFrom.text,
	}
	for _, name := range slices.Sorted(maps.Keys(m.Skills)) {
		member.Skills = append(member.Skills, agent.Skill{Name: name, Text: m.Skills[name]})
	}
	if r := m.Review; r != nil {
		member.Review = &team.Review{
			Instructions: r.Instructions, Tools: b.tools(r.Tools, nil), Model: b.model(r.Model), Settings: b.settings(&r.Settings), Rounds: r.Rounds,
		}
	}
	if m.Team != nil {
		if cfg := b.team(m.Team, teamModel); b.none() {
			member.Team = b.compile(m.Team, cfg)
		}
	}
	return member
}

// compile places a fault at the member whose role its message starts with, if there is one.
func (b *builder) compile(t *teamSpec, cfg team.Config) *team.AgentTeam {
	compiled, err := team.New(cfg)
	if err == nil {
		return compiled
	}
	line := t.line
	for _, m := range t.everyone() {
		if role := cmp.Or(m.Role.text, defaultSupervisor); strings.HasPrefix(err.Error(), role+": ") || strings.HasPrefix(err.Error(), role+" is ") ||
			strings.Contains(err.Error(), "cycle: "+role+" ") {
			line = m.line
		}
	}
	b.add(line, err)
	return nil
}

func (b *builder) model(m *modelSpec) llm.Model {
	if m == nil {
		return nil
	}
	model, made := b.models[m.ModelSpec]
	if !made {
		var err error
		model, err = b.newModel(m.ModelSpec)
		b.models[m.ModelSpec] = model
		b.add(m.line, err)
	}
	return model
}

func factsOf(values map[string]string) (facts []memory.Fact) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		facts = append(facts, memory.Fact{Key: key, Value: values[key]})
	}
	return facts
}

func outputOf(schema outputSchema) *agent.Output {
	if schema == nil {
		return nil
	}
	return agent.OutputMatching(json.RawMessage(schema))
}
