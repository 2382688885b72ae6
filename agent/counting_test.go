package agent_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// A provider is a hosted model with a tokenizer of its own, which leaves the messages' memos alone.
type provider struct {
	*llmtest.Model
	size   func(*llm.Request) int
	report func(size int) int

	results []*llm.Message // as the agent holds them
	sizes   []int
}

func newProvider(steps int, size func(*llm.Request) int) *provider {
	model := worker(128000, works(steps, nil))
	model.Spec.Name = "gpt-4.1"
	return &provider{Model: model, size: size, report: func(size int) int { return size }}
}

func (p *provider) Generate(ctx context.Context, req *llm.Request, onText func(string)) (*llm.Response, error) {
	own := *req
	own.Messages = nil
	for _, m := range req.Messages {
		own.Messages = append(own.Messages, m.Clone())
	}
	if last := newest(req); last.Role == llm.Tool {
		p.results = append(p.results, last)
	}
	size := p.size(&own)
	p.sizes = append(p.sizes, size)
	resp, err := p.Model.Generate(ctx, &own, onText)
	if err == nil {
		resp.Usage.Input = p.report(size)
	}
	return resp, err
}

// counted returns how many results the agent has counted exactly.
func (p *provider) counted() int {
	const o200k, unset = 1, 1 << 30
	return len(slices.DeleteFunc(slices.Clone(p.results), func(m *llm.Message) bool {
		return m.Memo.Count(o200k, func() int { return unset }) == unset
	}))
}

func TestResultsAreCountedOnlyWhenNothingElseShowsThatTheyFit(t *testing.T) {
	const steps = 100
	for name, c := range map[string]struct {
		change  func(*provider, *agent.Config)
		counted int
	}{
		"far from every limit":       {func(*provider, *agent.Config) {}, 0},
		"no usage is reported":       {func(p *provider, _ *agent.Config) { p.report = func(int) int { return 0 } }, steps},
		"cached tokens are left out": {func(p *provider, _ *agent.Config) { p.report = func(int) int { return 10 } }, steps},
		"a server that may truncate": {func(p *provider, _ *agent.Config) { p.Spec.Name = "local" }, steps},
		"a small window":             {func(p *provider, _ *agent.Config) { p.Spec.Window = 32000 }, steps},
		"a working limit":            {func(_ *provider, cfg *agent.Config) { cfg.Context.WorkingTokens = 20000 }, steps},
	} {
		model := newProvider(steps, sizeOf)
		cfg := agent.Config{Model: model, Tools: documentsOf(500)}
		c.change(model, &cfg)
		result := run(t, cfg, "Work.")
		if counted := model.counted(); counted != c.counted || counted == 0 && result.Totals.Compactions == 0 {
			t.Errorf("%s: %d results were counted, want %d; %+v", name, counted, c.counted, result.Totals)
		}
	}
}

func TestAListenerSeesExactSizesAndChangesNoPrompt(t *testing.T) {
	unheard, heard := newProvider(150, sizeOf), newProvider(150, sizeOf)
	run(t, agent.Config{Model: unheard, Tools: documentsOf(500)}, "Work.")
	a, err := agent.New(agent.Config{Model: heard, Tools: documentsOf(500)})
	if err != nil {
		t.Fatal(err)
	}
	var shown []int
	for event, err := range a.Stream(t.Context(), "Work.") {
		if err != nil {
			t.Fatal(err)
		}
		if event.Kind == agent.Request {
			shown = append(shown, event.Ledger.Used.Total())
		}
	}
	for i, req := range steps(heard.Model) {
		if shown[i] != sizeOf(req) {
			t.Fatalf("step %d is shown as %d tokens, and has %d", i, shown[i], sizeOf(req))
		}
	}
	if !slices.Equal(heard.sizes, unheard.sizes) {
		t.Errorf("the prompts differ:\n%v\n%v", heard.sizes, unheard.sizes)
	}
}

func TestAnUncountedPromptThatNearsTheWindowIsSizedAsItsProviderWould(t *testing.T) {
	model := newProvider(45, func(req *llm.Request) int { return sizeOf(req) * 5 / 2 })
	model.Spec.Encoding = ""
	// Small pages go uncounted, and then a few large ones take the prompt from far to near at once.
	pages := reader(func(n int) string { return document(n, map[bool]int{false: 300, true: 11000}[n > 35]) })
	result := run(t, agent.Config{Model: model, Tools: []tools.Tool{pages}, Context: policy.Config{Strategy: policy.Truncate}}, "Work.")
	if largest := slices.Max(model.sizes); largest < 64000 || largest > 112000 || result.Totals.Compactions == 0 {
		t.Errorf("the largest prompt has %d tokens; %+v", largest, result.Totals)
	}
}

func TestABoundDoesNotEndARunBeforeItsLimitOnTokens(t *testing.T) {
	stepsWithin := func(name string, limit int) int {
		model := newProvider(100, sizeOf)
		model.Spec.Name = name
		a, err := agent.New(agent.Config{Model: model, Tools: documentsOf(3000), Limits: policy.Limits{Tokens: limit}})
		if err != nil {
			t.Fatal(err)
		}
		result, err := a.Run(t.Context(), "Work.")
		if _, limited := errors.AsType[*policy.LimitError](err); !limited || result.Totals.Spend.Total() > limit {
			t.Fatalf("%v after %+v", err, result.Totals)
		}
		return result.Totals.Steps
	}
	for _, limit := range []int{6000, 15000, 40000} {
		if bounded, counted := stepsWithin("gpt-4.1", limit), stepsWithin("local", limit); bounded != counted {
			t.Errorf("within %d tokens: %d steps, and %d with every request counted", limit, bounded, counted)
		}
	}
}

func TestAFigureThatNoTokenizerExplainsChangesNoPrompt(t *testing.T) {
	honest, inflated := newProvider(100, sizeOf), newProvider(100, sizeOf)
	inflated.report = func(size int) int { return 3*size + 5000 }
	run(t, agent.Config{Model: honest, Tools: documentsOf(100)}, "Work.")
	run(t, agent.Config{Model: inflated, Tools: documentsOf(100)}, "Work.")
	if !slices.Equal(inflated.sizes, honest.sizes) {
		t.Errorf("the prompts differ:\n%v\n%v", inflated.sizes, honest.sizes)
	}
}

func TestALowFigureDoesNotLetTheNextCallPassALimitOnTokens(t *testing.T) {
	for limit := 250_000; limit < 290_000; limit += 2000 {
		model := newProvider(100, sizeOf)
		model.Spec.MaxOutput = 1000
		// A gateway leaves out what was cached, and every second call misses the cache.
		model.report = func(size int) int { return size - len(model.sizes)%2*size*2/5 }
		a, err := agent.New(agent.Config{Model: model, Tools: documentsOf(500), Limits: policy.Limits{Tokens: limit}})
		if err != nil {
			t.Fatal(err)
		}
		result, err := a.Run(t.Context(), "Work.")
		if _, limited := errors.AsType[*policy.LimitError](err); !limited || result.Totals.Spend.Total() > limit {
			t.Errorf("%d tokens were spent of %d: %v", result.Totals.Spend.Total(), limit, err)
		}
	}
}

func TestAHookMayEditTheListsOfItsRequest(t *testing.T) {
	model := newProvider(150, sizeOf)
	calls := map[bool]int{}
	edit := func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
		req := call.Request
		calls[call.Summary]++
		if slices.Contains(req.Tools, nil) || slices.ContainsFunc(req.Messages, func(m *llm.Message) bool { return m.Text == "Edited." }) {
			return nil, errors.New("an earlier edit has outlasted its request")
		}
		req.Tools = slices.DeleteFunc(req.Tools, func(spec *llm.ToolSpec) bool { return spec.Name == "remember" })
		req.Messages[0] = &llm.Message{Role: req.Messages[0].Role, Text: "Edited."}
		return next(ctx, call)
	}
	run(t, agent.Config{Model: model, Tools: documentsOf(500), Hooks: []agent.Hooks{{Model: edit}}}, "Work.")
	if calls[false] != 151 || calls[true] == 0 {
		t.Errorf("%d steps and %d summaries", calls[false], calls[true])
	}
}

// The log has our count in the place of a missing figure, and the playback of a stored run reports that.
func TestAProviderThatReportsNothingIsPlannedForAsIfItReportedOurCounts(t *testing.T) {
	compactions := func(report func(size int) int) (reports []memory.CompactionReport) {
		model := newProvider(150, sizeOf)
		model.report = report
		a, err := agent.New(agent.Config{Model: model, Tools: documentsOf(500)})
		if err != nil {
			t.Fatal(err)
		}
		for event, err := range a.Stream(t.Context(), "Work.") {
			if err != nil {
				t.Fatal(err)
			}
			if event.Compaction != nil {
				reports = append(reports, *event.Compaction)
			}
		}
		return reports
	}
	silent, played := compactions(func(int) int { return 0 }), compactions(func(size int) int { return size })
	if len(silent) == 0 || !slices.Equal(silent, played) {
		t.Errorf("the compactions differ:\n%+v\n%+v", silent, played)
	}
}
