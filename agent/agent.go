// Package agent runs one LLM agent: it answers the model's open tool calls, or
// else fits the prompt to the window and calls the model, until there is an answer.
//
// Everything that happens is first saved to the agent's log, so a [Session] can
// be continued with further messages, or resumed after a stop or a crash.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/agentteam/agentteam/agent/internal/reply"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/host/account"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// Config describes an agent. Only Model is required.
type Config struct {
	Name     string // "agent" by default
	Model    llm.Model
	Fallback llm.Model // takes over when Model fails, retries and all
	// Settings control how Model and Fallback answer. What either is known to refuse fails in [New].
	Settings llm.Settings

	// These stay in every prompt, verbatim.
	Instructions string
	Rules        []string
	Skills       []Skill
	Facts        []memory.Fact

	// Tools are what the model may call. When their schemas are too many for the
	// window, the first few stay and the model loads the others as it needs them.
	Tools []tools.Tool
	// ParallelTools is how many calls of one reply run at once: 8.
	ParallelTools int
	// DisableMemoryTools leaves out remember and recall, as happens anyway on a model
	// that refuses all tools. What is cut or put aside is then out of its reach.
	DisableMemoryTools bool

	Output *Output // makes the answer JSON of a Go type

	Context policy.Config
	Limits  policy.Limits

	// Approver is asked about the calls that wait for a person, its helpers' too. Without
	// one the agent pauses. An agent that is another's tool goes by its caller's.
	Approver Approver

	Store  memory.Store   // by default each session has one of its own, in memory
	Client *llm.Client    // share one to share retries and rate limits
	Hooks  []Hooks        // the first is outermost
	Logger zerolog.Logger // silent by default
}

// A Skill is a named how-to text.
type Skill struct {
	Name string
	Text string
}

// An Agent is a checked [Config]. It holds no conversation, and is safe for concurrent use.
type Agent struct {
	handle
	config   Config
	redactor *redact.Redactor
	prompt   memory.Setup // without model and tools
	toolbox  *toolbox
	habits   *reply.Habits
	resting  *restingLogs

	// As a tool:
	ownLimits policy.Limits // those that its config sets
	overtaken bool          // its caller has a new message, so undecided calls wait no longer
}

// New checks cfg and returns its agent.
func New(cfg Config) (*Agent, error) {
	cfg.Name = cmp.Or(cfg.Name, "agent")
	a, err := build(cfg)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg.Name, err)
	}
	return a, nil
}

func build(cfg Config) (a *Agent, err error) {
	if err := logid.Check("name", cfg.Name); err != nil {
		return nil, err
	}
	if cfg.Context, err = cfg.Context.Resolve(); err != nil {
		return nil, err
	}
	ownLimits, err := setLimits(cfg.Limits)
	if err != nil {
		return nil, err
	}
	if cfg.Limits, err = cfg.Limits.Resolve(); err != nil {
		return nil, err
	}
	if err := errors.Join(checkModels(&cfg), checkTools(&cfg), checkSettings(&cfg), cfg.Output.check()); err != nil {
		return nil, err
	}
	if cfg.Client == nil {
		cfg.Client = llm.NewClient(llm.ClientConfig{})
	}
	cfg.Settings = llm.Settings{}.With(cfg.Settings) // with lists of its own
	cfg.ParallelTools = cmp.Or(cfg.ParallelTools, 8)
	cfg.Tools, cfg.Facts, cfg.Hooks = slices.Clone(cfg.Tools), slices.Clone(cfg.Facts), slices.Clone(cfg.Hooks)

	a = &Agent{config: cfg, prompt: promptOf(&cfg), toolbox: newToolbox(cfg.Tools), habits: new(reply.Habits), resting: new(restingLogs), ownLimits: ownLimits}
	a.handle = host.NewHandle[Event](guest{a})
	if !cfg.Context.DisableRedaction {
		a.redactor, err = redact.New(redact.Config{Patterns: cfg.Context.RedactPatterns, Emails: cfg.Context.RedactEmails})
	}
	return a, err
}

func checkModels(cfg *Config) error {
	if cfg.Model == nil {
		return errors.New("no model is set")
	}
	for _, model := range []llm.Model{cfg.Model, cfg.Fallback, cfg.Context.SummaryModel} {
		if model == nil {
			continue
		}
		if err := account.CheckPrice(cfg.Limits, model.Info()); err != nil {
			return err
		}
	}
	if info := cfg.Model.Info(); !info.Assumed { // or its server may yet tell of a larger window
		_, err := cfg.Context.Budget(info)
		return err
	}
	return nil
}

func checkTools(cfg *Config) error {
	if cfg.ParallelTools < 0 {
		return errors.New("ParallelTools cannot be negative")
	}
	taken := make(map[string]bool, len(cfg.Tools))
	for _, tool := range cfg.Tools {
		switch err := tool.Check(); {
		case err != nil:
			return err
		case taken[tool.Name]:
			return fmt.Errorf("two tools are named %q", tool.Name)
		case cfg.hasOwnTool(tool.Name):
			return fmt.Errorf("the tool name %q is taken by one of the agent's own; choose another", tool.Name)
		}
		taken[tool.Name] = true
	}
	for _, fact := range cfg.Facts {
		if err := checkFact(fact); err != nil {
			return err
		}
	}
	return nil
}

// hasOwnTool reports whether the agent itself answers calls of this name.
func (cfg *Config) hasOwnTool(name string) bool {
	if cfg.Context.Strategy == policy.Off {
		return false
	}
	return name == findToolsName || !cfg.DisableMemoryTools && (name == recallName || name == rememberName)
}

func promptOf(cfg *Config) memory.Setup {
	setup := memory.Setup{Instructions: cfg.Instructions, Facts: cfg.Facts, RedactPatterns: cfg.Context.RedactPatterns, RedactEmails: cfg.Context.RedactEmails}
	if rules := append(slices.Clip(cfg.Rules), cfg.Output.rules()...); len(rules) > 0 {
		setup.Rules = "Rules:\n- " + strings.Join(rules, "\n- ")
	}
	var skills []string
	for _, skill := range cfg.Skills {
		skills = append(skills, "Skill: "+skill.Name+"\n"+skill.Text)
	}
	setup.Skills = strings.Join(skills, "\n\n")
	return setup
}

// A Result is how far an agent has got.
type Result struct {
	RunID string
	memory.Outcome
}

// Why an agent may end without an answer, for [errors.Is].
var (
	ErrPaused   = errors.New("the run is paused")
	ErrStuck    = errors.New("the agent keeps repeating the same calls with the same results")
	ErrNoAnswer = errors.New("the model gave no usable answer")
	ErrDeadline = errors.New("the agent passed its deadline")
)

// Run does a task in a new session. See [Session.Run].
func (a *Agent) Run(ctx context.Context, task string) (*Result, error) {
	return a.session(logid.NewRun()).Run(ctx, task)
}

// Do is Run with all that a [Message] can say.
func (a *Agent) Do(ctx context.Context, m Message) (*Result, error) {
	return a.session(logid.NewRun()).Do(ctx, m)
}

// Stream does a task in a new session. See [Session.Stream].
func (a *Agent) Stream(ctx context.Context, task string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) { a.session(logid.NewRun()).Stream(ctx, task)(yield) }
}
