package teamfile

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/agentteam/agentteam/policy"
)

// These types are the format: the decoder and schema.json both follow them, as field.go describes.

// A position is embedded in each mapping, and tells where it and its keys are.
type position struct {
	line int
	keys map[string]int
}

func (p *position) where() *position { return p }

// lineOf returns the line of a key, or of the mapping if it lacks that key.
func (p *position) lineOf(key string) int {
	if line, ok := p.keys[key]; ok {
		return line
	}
	return p.line
}

func (p *position) sets(key string) bool { return p.keys[key] > 0 }

type (
	// A name is a text that is looked up, so it has no outer spaces and keeps its line.
	name struct {
		text string
		line int
	}

	outputSchema json.RawMessage
)

type document struct {
	teamSpec
	Schema  string                 `key:"$schema" doc:"For editors. It is not read."`
	Limits  limitsSpec             `key:"limits" doc:"Bounds on a whole run."`
	Servers map[string]*serverSpec `key:"mcp_servers" max:"32" doc:"MCP servers by name. A member's tools may name one, or one of its tools as SERVER_TOOL."`
}

type teamSpec struct {
	position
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
	MemberTimeout time.Duration     `key:"member_timeout" unlimited:"" doc:"How long a member may work without a pause: 1h."`
	FailFast      bool              `key:"fail_fast" doc:"Stop the run when a member fails."`
}

type memberSpec struct {
	position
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
	Timeout      time.Duration     `key:"timeout" unlimited:"" doc:"In place of the team's member_timeout."`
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
	position
	Role  name      `key:"role,required" doc:"The member whose result is read. It must have an output."`
	Field name      `key:"field" doc:"The field of that result, as in kind or order.total. The default is the whole result."`
	Is    []literal `key:"is" max:"200" doc:"The field has one of these values."`
	IsNot []literal `key:"is_not" max:"200" doc:"The field has none of these values."`
	Above *float64  `key:"above" doc:"The field is a number above this."`
	Below *float64  `key:"below" doc:"The field is a number below this."`
}

type reviewSpec struct {
	position
	Instructions string       `key:"instructions" short:"" doc:"What the reviewer checks."`
	Tools        []name       `key:"tools" doc:"The reviewer's tools."`
	Model        *modelSpec   `key:"model" doc:"In place of the member's."`
	Settings     settingsSpec `key:"settings" doc:"Each setting overrides the member's."`
	Rounds       int          `key:"rounds" doc:"The most drafts: 3."`
}

type modelSpec struct {
	position
	ModelSpec
}

type limitsSpec struct {
	position
	policy.Limits `unlimited:""`
}

type serverSpec struct {
	position
	Command       []string          `key:"command" doc:"A program and its arguments. No shell reads them."`
	Dir           name              `key:"dir" doc:"Where the command runs. The default is the current folder."`
	Env           map[string]string `key:"env" doc:"Variables for the command. A value may hold ${NAME}."`
	Inherit       []name            `key:"inherit" doc:"Variables to pass on. The command gets no others, not even PATH."`
	URL           name              `key:"url" doc:"A streamable HTTP endpoint, in place of a command."`
	Headers       map[string]string `key:"headers" doc:"Headers for the URL. A value may hold ${NAME}."`
	Tools         []name            `key:"tools" doc:"The tools to use, by the server's own names. The default is all."`
	NeedsApproval bool              `key:"needs_approval" doc:"A person decides on each call."`
	TrustHints    bool              `key:"trust_hints" doc:"A tool that the server calls read-only or idempotent may run again after a crash."`
	Timeout       time.Duration     `key:"timeout" unlimited:"" doc:"For each call: 2m."`
}

// defaultSupervisor is the role that package team gives a supervisor without one.
const defaultSupervisor = "supervisor"

// everyone returns the members and then the supervisor.
func (t *teamSpec) everyone() []*memberSpec {
	if t.Supervisor == nil {
		return t.Members
	}
	return append(slices.Clip(t.Members), t.Supervisor)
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
