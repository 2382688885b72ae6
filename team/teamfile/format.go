package teamfile

import (
	"encoding/json"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

// These types are the format: the decoder and schema.json both follow their tags.
//
//	key    the key, and "required" if it is
//	short  marks the field that a lone text stands for, as in "context: truncate"
//	oneof  the name of a list in choicesOf
//	max    the most entries
//	doc    the description in the schema

// A place is embedded in each mapping, and tells where it and its keys are.
type place struct {
	line int
	keys map[string]int
}

func (p *place) where() *place { return p }

// lineOf returns the line of a key, or of the mapping if it lacks that key.
func (p *place) lineOf(key string) int {
	if line, ok := p.keys[key]; ok {
		return line
	}
	return p.line
}

func (p *place) sets(key string) bool { return p.keys[key] > 0 }

type (
	// A name is a text that is looked up, so it has no outer spaces and keeps its line.
	name struct {
		text string
		line int
	}
	// These may be "unlimited", which is read as [policy.Unlimited].
	countLimit  int
	amountLimit float64
	timeLimit   time.Duration

	outputSchema json.RawMessage
)

type document struct {
	teamSpec
	Schema  string                 `key:"$schema" doc:"For editors. It is not read."`
	Limits  limitsSpec             `key:"limits" doc:"Bounds on a whole run."`
	Servers map[string]*serverSpec `key:"mcp_servers" max:"32" doc:"MCP servers by name. A member's tools may name one, or one of its tools as SERVER_TOOL."`
}

type teamSpec struct {
	place
	Objective     string            `key:"objective" doc:"What the team is for. Every member sees it."`
	Constraints   []string          `key:"constraints" max:"200" doc:"Every member sees them, verbatim."`
	Facts         map[string]string `key:"facts" max:"200" doc:"Keyed facts that stay in every member's prompt."`
	ExcerptLength int               `key:"excerpt_length" doc:"How many characters of a peer's result a member sees: 200, or 0 for none."`
	Process       string            `key:"process" oneof:"process" doc:"How members are started: parallel."`
	Members       []*memberSpec     `key:"members,required" doc:"The agents, or teams, that do the work."`
	Supervisor    *memberSpec       `key:"supervisor" doc:"Writes the answer from the members' full results."`
	Output        outputSchema      `key:"output" doc:"A JSON Schema, without $ref, that the team's answer must match."`
	Model         *modelSpec        `key:"model" doc:"For members that name none. The default is the caller's."`
	Fallback      *modelSpec        `key:"fallback" doc:"Takes over when a member's model fails."`
	Settings      settingsSpec      `key:"settings" doc:"How the members' models answer."`
	Context       contextSpec       `key:"context" doc:"Context settings for every member, or just a strategy."`
	MemberTimeout timeLimit         `key:"member_timeout" doc:"How long a member may work without a pause: 1h."`
	FailFast      bool              `key:"fail_fast" doc:"Stop the run when a member fails."`
}

type memberSpec struct {
	place
	Role         name              `key:"role" doc:"Its name. Only a supervisor may go without."`
	Instructions string            `key:"instructions" doc:"What it is to do."`
	Rules        []string          `key:"rules" doc:"They stay in its prompt, verbatim."`
	Skills       map[string]string `key:"skills" doc:"How-to texts by name."`
	Facts        map[string]string `key:"facts" max:"200" doc:"Keyed facts that stay in its prompt."`
	Tools        []name            `key:"tools" doc:"Built-in tools, MCP servers, or single tools of those."`
	AutoApprove  []name            `key:"auto_approve" doc:"Those of its tools that run without a person's approval."`
	Output       outputSchema      `key:"output" doc:"A JSON Schema, without $ref, that its result must match."`
	Model        *modelSpec        `key:"model" doc:"In place of the team's."`
	Settings     settingsSpec      `key:"settings" doc:"Each setting overrides the team's."`
	Context      contextSpec       `key:"context" doc:"Each setting overrides the team's."`
	Timeout      timeLimit         `key:"timeout" doc:"In place of the team's member_timeout."`
	Needs        []name            `key:"needs" doc:"Roles that must finish first, and whose results it gets in full."`
	When         *whenSpec         `key:"when" doc:"It runs only if this holds for another member's result, which it then needs."`
	Delegates    []name            `key:"delegates" doc:"Roles that it may send a brief to."`
	Handoffs     []name            `key:"handoffs" doc:"Roles that it may pass the conversation to."`
	OnCall       bool              `key:"on_call" doc:"It runs only when it is sent a brief or handed the conversation."`
	Items        []string          `key:"items" doc:"It runs once for each, side by side."`
	ItemsFrom    name              `key:"items_from" doc:"The role whose result lists the items."`
	Review       *reviewSpec       `key:"review" doc:"Its result is reviewed, and written again until that passes."`
	Team         *teamSpec         `key:"team" doc:"A team that does the work in the place of an agent."`
}

type whenSpec struct {
	place
	Role  name      `key:"role,required" doc:"The member whose result is read. It must have an output."`
	Field name      `key:"field" doc:"The field of that result, as in kind or order.total. The default is the whole result."`
	Is    []literal `key:"is" max:"200" doc:"The field has one of these values."`
	IsNot []literal `key:"is_not" max:"200" doc:"The field has none of these values."`
	Above threshold `key:"above" doc:"The field is a number above this."`
	Below threshold `key:"below" doc:"The field is a number below this."`
}

type reviewSpec struct {
	place
	Instructions string       `key:"instructions" short:"" doc:"What the reviewer checks."`
	Tools        []name       `key:"tools" doc:"The reviewer's tools."`
	Model        *modelSpec   `key:"model" doc:"In place of the member's."`
	Settings     settingsSpec `key:"settings" doc:"Each setting overrides the member's."`
	Rounds       int          `key:"rounds" doc:"The most drafts: 3."`
}

type modelSpec struct {
	place
	Name      name   `key:"name" short:"" doc:"The model's name at its provider."`
	BaseURL   name   `key:"base_url" doc:"Another endpoint. It gets the key in api_key_env, or none."`
	API       string `key:"api" oneof:"api" doc:"The endpoint's protocol."`
	APIKeyEnv name   `key:"api_key_env" doc:"The variable that holds the key."`
	Window    int    `key:"window" doc:"The context window in tokens, if the model is not a known one."`
}

type contextSpec struct {
	place
	Strategy         string        `key:"strategy" short:"" oneof:"strategy" doc:"How old turns leave the prompt: smart."`
	AutoCompact      bool          `key:"auto_compact" doc:"If false, nothing is compacted until a request would overflow: true."`
	CompactThreshold float64       `key:"compact_threshold" doc:"The share of the usable budget that starts a compaction: 0.8."`
	WorkingTokens    int           `key:"working_tokens" doc:"A size of the verbatim turns that starts one too."`
	RecentTokens     int           `key:"recent_tokens" doc:"How much of the newest turns smart keeps verbatim: 3000."`
	WindowMessages   int           `key:"window_messages" doc:"How many messages sliding_window keeps: 20."`
	ToolResultTokens int           `key:"tool_result_tokens" doc:"The cap on the results of one reply's calls: 12000."`
	OutputReserve    int           `key:"output_reserve" doc:"The room kept for a reply."`
	Segments         segmentsSpec  `key:"segments" doc:"Parts of the budget, in tokens."`
	SummaryModel     *modelSpec    `key:"summary_model" doc:"Writes the summaries. The default is the agent's own."`
	SummaryTimeout   time.Duration `key:"summary_timeout" doc:"The bound on one summary call: 5m."`

	ConversationCompaction bool    `key:"conversation_compaction" doc:"Make smart write its summaries as conversation does."`
	ConversationAnalyzer   string  `key:"conversation_analyzer_strategy" oneof:"conversation analyzer" doc:"Who writes those summaries: hybrid."`
	ConversationMinRatio   float64 `key:"conversation_min_compaction_ratio" doc:"The share that conversation must save, or smart does the work: 0.3."`

	MonitorEnabled bool   `key:"monitor_enabled" doc:"Add a snapshot to monitor_path before every step."`
	MonitorPath    name   `key:"monitor_path" doc:"The file for the snapshots."`
	MonitorFormat  string `key:"monitor_format" oneof:"monitor format" doc:"The snapshots' format: human."`

	RedactSensitive bool     `key:"redact_sensitive" doc:"Keep secrets out of snapshots, logs, errors and events: true."`
	RedactPatterns  []string `key:"redact_patterns" max:"20" doc:"Further regular expressions to redact."`
	RedactEmails    bool     `key:"redact_emails" doc:"Redact email addresses too."`

	Policy       string `key:"policy" oneof:"policy" doc:"A team's ledger policy: isolated."`
	SharedTokens int    `key:"shared_tokens" doc:"The one context budget under the shared policy."`
	PeerTokens   int    `key:"peer_tokens" doc:"The bound on the excerpts of peers' results in one prompt."`
}

type segmentsSpec struct {
	place
	System      int `key:"system" doc:"Instructions: 2000."`
	Rules       int `key:"rules" doc:"Rules: 500."`
	Skills      int `key:"skills" doc:"Skills: 500."`
	Memory      int `key:"memory" doc:"Facts: 1000."`
	ToolSchemas int `key:"tool_schemas" doc:"Tools' schemas: 2000."`
	ToolOutputs int `key:"tool_outputs" doc:"Tools' results: 20000."`
	Buffer      int `key:"buffer" doc:"A margin that no prompt may use: 1000."`
}

type limitsSpec struct {
	place
	Steps       countLimit  `key:"steps" doc:"Model calls by one agent: 200."`
	Tokens      countLimit  `key:"tokens" doc:"Input and output together: 20000000."`
	Dollars     amountLimit `key:"dollars" doc:"Every model needs a known price."`
	Time        timeLimit   `key:"time" doc:"For one run or resume."`
	Concurrency countLimit  `key:"concurrency" doc:"Agents at work at once: 8."`
	Depth       countLimit  `key:"depth" doc:"Delegations within delegations: 3."`
	Delegations countLimit  `key:"delegations" doc:"Delegations in all: 100."`
}

type serverSpec struct {
	place
	Command       []string          `key:"command" doc:"A program and its arguments. No shell reads them."`
	Dir           name              `key:"dir" doc:"Where the command runs. The default is the current folder."`
	Env           map[string]string `key:"env" doc:"Variables for the command. A value may hold ${NAME}."`
	Inherit       []name            `key:"inherit" doc:"Variables to pass on. The command gets no others, not even PATH."`
	URL           name              `key:"url" doc:"A streamable HTTP endpoint, in place of a command."`
	Headers       map[string]string `key:"headers" doc:"Headers for the URL. A value may hold ${NAME}."`
	Tools         []name            `key:"tools" doc:"The tools to use, by the server's own names. The default is all."`
	NeedsApproval bool              `key:"needs_approval" doc:"A person decides on each call."`
	TrustHints    bool              `key:"trust_hints" doc:"A tool that the server calls read-only or idempotent may run again after a crash."`
	Timeout       timeLimit         `key:"timeout" doc:"For each call: 2m."`
}

func choicesOf(what string) []string {
	return map[string][]string{
		"process":               {team.Parallel, team.Sequential, team.Supervised},
		"api":                   {"chat", "responses", "anthropic"},
		"hosted tool":           {llm.WebSearch, llm.WebFetch, llm.FileSearch},
		"strategy":              append(policy.Strategies(), policy.Off),
		"conversation analyzer": {policy.Hybrid, policy.RuleBased, policy.LLMOnly},
		"monitor format":        {policy.Human, policy.JSON},
		"policy":                {policy.Isolated, policy.Shared},
	}[what]
}

// everyone returns the members and then the supervisor.
func (t *teamSpec) everyone() []*memberSpec {
	if t.Supervisor == nil {
		return t.Members
	}
	return append(t.Members[:len(t.Members):len(t.Members)], t.Supervisor)
}

// texts keeps the difference between no list and an empty one.
func texts(names []name) []string {
	if names == nil {
		return nil
	}
	list := make([]string, len(names))
	for i, n := range names {
		list[i] = n.text
	}
	return list
}
