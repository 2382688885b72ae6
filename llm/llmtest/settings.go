package llmtest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
)

// What the vendors' models refuse, by name. It is kept apart from what the adapters believe.
var (
	openAIReasons      = regexp.MustCompile(`^(o\d|gpt-[5-9])`)
	reasonsOnRequest   = regexp.MustCompile(`^gpt-5\.[1-4](-|$)`)
	claudeWithBudget   = regexp.MustCompile(`claude-\w+-4-[015]\b`)
	claudeFixedSampler = regexp.MustCompile(`claude-\w+-(4-[78]|[5-9])`)
	claudeUnforced     = regexp.MustCompile(`claude-((opus|sonnet)-5-[5-9]|fable-5-[1-9])\b`)
	claudeAlwaysThinks = regexp.MustCompile(`claude-((opus|sonnet)-5-[5-9]\b|fable)`)
)

const (
	maxStops  = 4
	minBudget = 1024
)

func numberIn(value gjson.Result) *float64 {
	if !value.Exists() {
		return nil
	}
	return new(value.Float())
}

// readSettings reads those that every API names alike.
func (x *exchange) readSettings(body gjson.Result, stopField string) {
	s := &x.req.Settings
	s.Temperature, s.TopP, s.ServiceTier = numberIn(body.Get("temperature")), numberIn(body.Get("top_p")), body.Get("service_tier").Str
	if seed := body.Get("seed"); seed.Exists() {
		s.Seed = new(int(seed.Int()))
	}
	for _, stop := range body.Get(stopField).Array() {
		s.Stop = append(s.Stop, stop.Str)
	}
}

func (x *exchange) altersSampling() bool {
	altered := func(value *float64) bool { return value != nil && *value != 1 }
	return altered(x.req.Settings.Temperature) || altered(x.req.Settings.TopP)
}

// readOpenAISettings reads and checks the settings of either OpenAI API. format holds the output's schema, if there is one.
func (x *exchange) readOpenAISettings(body, format gjson.Result) error {
	x.readSettings(body, "stop")
	s, model := &x.req.Settings, x.model
	s.ReasoningEffort = cmp.Or(body.Get("reasoning_effort").Str, body.Get("reasoning.effort").Str)
	if choice := body.Get("tool_choice"); choice.Str != llm.ToolsNone {
		s.ToolChoice = cmp.Or(choice.Str, choice.Get("function.name").Str, choice.Get("name").Str, choice.Get("type").Str)
	}
	if parallel := body.Get("parallel_tool_calls"); parallel.Exists() {
		s.ParallelCalls = new(parallel.Bool())
	}
	reasons := openAIReasons.MatchString(model) && s.ReasoningEffort != llm.NoReasoning &&
		(s.ReasoningEffort != "" || !reasonsOnRequest.MatchString(model))
	switch {
	case reasons && x.altersSampling():
		return rejected("Unsupported parameter: 'temperature' is not supported with this model.")
	case len(s.Stop) > 0 && strings.HasPrefix(model, "gpt-") && openAIReasons.MatchString(model):
		return rejected("Unsupported parameter: 'stop' is not supported with this model.")
	case len(s.Stop) > maxStops:
		return rejected("Invalid 'stop': array too long. Expected an array with maximum length %d.", maxStops)
	case s.ParallelCalls != nil && !body.Get("tools.0").Exists():
		return rejected("Invalid value for 'parallel_tool_calls': 'parallel_tool_calls' is only allowed when 'tools' are specified.")
	case !format.Get("schema").Exists():
		return nil
	case format.Get("name").Str == "":
		return rejected("Missing required parameter: 'name' of the response format.")
	case format.Get("strict").Bool():
		return x.readOutput(format.Get("schema"), strictFault)
	}
	return x.readOutput(format.Get("schema"), func(gjson.Result) string { return "" })
}

// readMessagesSettings reads and checks the settings of Anthropic's API.
func (x *exchange) readMessagesSettings(body gjson.Result) error {
	x.readSettings(body, "stop_sequences")
	s, choice := &x.req.Settings, body.Get("tool_choice")
	s.ReasoningEffort = body.Get("output_config.effort").Str
	s.ToolChoice = map[string]string{"any": llm.ToolsRequired, "tool": choice.Get("name").Str}[choice.Get("type").Str]
	if choice.Get("disable_parallel_tool_use").Bool() {
		s.ParallelCalls = new(false)
	}
	switch {
	case s.Seed != nil:
		return rejected("seed: Extra inputs are not permitted")
	case !slices.Contains([]string{"", "auto", "standard_only"}, s.ServiceTier):
		return rejected("service_tier: Input should be 'auto' or 'standard_only'")
	case x.altersSampling() && claudeFixedSampler.MatchString(x.model):
		return rejected("`temperature` is deprecated for this model.")
	case s.ForcesCall() && claudeUnforced.MatchString(x.model):
		return rejected(`tool_choice: type "tool" and "any" are not supported for this model.`)
	}
	if err := x.checkThinking(body.Get("thinking")); err != nil {
		return err
	}
	if schema := body.Get("output_config.format.schema"); schema.Exists() {
		return x.readOutput(schema, claudeFault)
	}
	return nil
}

func (x *exchange) checkThinking(thinking gjson.Result) error {
	kind, budget := thinking.Get("type").Str, int(thinking.Get("budget_tokens").Int())
	switch {
	case kind == "disabled" && claudeAlwaysThinks.MatchString(x.model),
		kind == "between_tools" && !strings.Contains(x.model, "claude-sonnet-5-5"),
		kind == "adaptive" && claudeWithBudget.MatchString(x.model),
		kind == "enabled" && claudeFixedSampler.MatchString(x.model):
		return rejected(`"thinking.type.%s" is not supported for this model.`, kind)
	case x.req.Settings.ReasoningEffort != "" && strings.Contains(x.model, "claude-haiku-4"):
		return rejected("This model does not support the effort parameter.")
	case kind == "enabled" && (budget < minBudget || budget >= x.req.MaxOutput):
		return rejected("`thinking.budget_tokens` must be at least %d, and less than `max_tokens`.", minBudget)
	case kind == "enabled" && x.req.Settings.ForcesCall():
		return rejected("Thinking may not be enabled when tool_choice forces tool use.")
	}
	return nil
}

// readOutput takes the output's schema, unless faultOf finds something wrong with a part of it.
func (x *exchange) readOutput(schema gjson.Result, faultOf func(gjson.Result) string) error {
	switch {
	case x.noOutput:
		return rejected("This model does not support structured outputs.")
	case schema.Get("type").Str != "object" && !llm.Lookup(x.model).Assumed:
		return rejected("Invalid schema: it must be a JSON Schema of 'type: \"object\"'.")
	}
	for open := []gjson.Result{schema}; len(open) > 0; open = open[1:] {
		if fault := faultOf(open[0]); fault != "" {
			return rejected("Invalid schema: %s.", fault)
		}
		for _, keyword := range []string{"properties", "anyOf", "$defs"} {
			for _, inner := range open[0].Get(keyword).ForEach {
				open = append(open, inner)
			}
		}
		if items := open[0].Get("items"); items.Exists() {
			open = append(open, items)
		}
	}
	x.req.Output = []byte(schema.Raw)
	return nil
}

func strictFault(schema gjson.Result) string {
	if len(schema.Get("required").Array()) != len(schema.Get("properties").Map()) {
		return "'required' must include every key in properties"
	}
	return keywordFault(schema, "oneOf", "allOf", "not", "if", "uniqueItems")
}

func claudeFault(schema gjson.Result) string {
	return keywordFault(schema, "oneOf", "not", "minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems")
}

func keywordFault(schema gjson.Result, refused ...string) string {
	if strings.Contains(schema.Get("type").Raw, "object") && schema.Get("additionalProperties").Raw != "false" {
		return "'additionalProperties' must be given, and be false"
	}
	for _, keyword := range refused {
		if schema.Get(keyword).Exists() {
			return "'" + keyword + "' is not permitted"
		}
	}
	return ""
}

// addHostedTool takes a tool of the provider's, whose type may end in a version.
func (x *exchange) addHostedTool(kind string) {
	name, _, _ := strings.Cut(kind, "_20")
	x.req.Settings.HostedTools = append(x.req.Settings.HostedTools, llm.HostedTool{Name: name})
}

// searches reports whether the reply begins with a web search, as it does whenever it may.
func (x *exchange) searches() bool { return !x.req.TextOnly && hosts(&x.req, llm.WebSearch) }
