package team

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// The processes.
const (
	Parallel   = "parallel"   // members start as soon as their Needs allow
	Sequential = "sequential" // each member also needs the one before it
	Supervised = "supervised" // the supervisor sends members as it sees fit, in as many rounds as it needs
)

const (
	defaultMemberTimeout = time.Hour
	defaultRounds        = 3 // of a review
)

// Config describes a team. It needs Members, and a Model for those that are agents.
type Config struct {
	Model    llm.Model // for members that name none
	Fallback llm.Model // takes over when a member's model fails
	// Settings control how the members' models answer. A call that they force is
	// forced on the members that have the tool.
	Settings llm.Settings

	// Every member has these in its prompt, verbatim.
	Objective   string
	Constraints []string
	Facts       []memory.Fact
	// ExcerptLength is how many characters of a peer's result a member sees: 200.
	// With [sharedctx.NoExcerpts] it sees only the results that it needs.
	ExcerptLength int

	Process string // [Parallel] by default
	Members []Member
	// Supervisor writes the answer from the members' full results. Without one, the
	// answer is the result of each member that no other needs.
	Supervisor *Member
	// Output makes the team's answer JSON of a Go type.
	Output *agent.Output

	Context policy.Config // for every member, and the team's ledger policy
	// MemberTimeout is how long a member may work without a pause: one hour.
	// Negative means for ever.
	MemberTimeout time.Duration
	// FailFast stops the whole run when a member fails. By default its siblings go
	// on, its dependants are skipped, and the run is partial.
	FailFast bool
	Hooks    []agent.Hooks // the first is outermost

	// The rest belongs to a run. When one team is a member of another, the outer team's apply.

	Limits policy.Limits
	// Store keeps the runs. Without one, a run is kept in memory while it is paused, and otherwise not at all.
	Store  memory.Store
	Client *llm.Client    // share one among teams to share retries and rate limits
	Logger zerolog.Logger // silent by default
	// Approver is asked about calls that need approval, perhaps about several at
	// once, while other members go on. If it is nil or fails, the call waits for
	// [AgentTeam.Decide].
	Approver func(ctx context.Context, approval memory.Approval) (agent.Decision, error)
}

// A Member is an agent in a team, a Go function, or a team within it. Only Role is required.
type Member struct {
	Role         string
	Instructions string
	Rules        []string
	Skills       []agent.Skill
	Facts        []memory.Fact
	Tools        []tools.Tool
	Output       *agent.Output

	// These override the team's. In Settings and Context, each field that is set does.
	Model    llm.Model
	Settings llm.Settings
	Context  policy.Config
	Timeout  time.Duration

	// Needs are the roles that must finish first, and whose results it gets in full,
	// or as digests of all of them if they do not fit its window.
	Needs []string

	// Delegates are the roles that it may send a brief to, as a tool call.
	Delegates []string
	// Handoffs are the roles that it may pass the conversation to, as a tool call. The receiver
	// answers in its place and, in a [Session], takes the next messages until it hands them on.
	Handoffs []string
	// OnCall keeps it from running unless another member delegates or hands off to it.
	OnCall bool

	// Items runs it once for each item, side by side. ItemsFrom takes the items
	// from another member's result instead. That member is asked for a JSON list,
	// unless it has an Output: a list, or an object with one.
	Items     []string
	ItemsFrom string

	// Review has its result reviewed, and written again until that passes.
	Review *Review

	// When, if set, is asked once its Needs have finished, and leaves it out unless it holds.
	// That does not make the run partial, and those that need it still run. See [If].
	When Condition

	// Func does the work in the place of an agent, and uses no tokens. See [FuncOf].
	Func *Func

	// Team does the work in the place of an agent. It is told the Instructions.
	Team *AgentTeam
}

// A Review is the other half of a write-and-review loop. If the last round is not
// approved, the member's result is its last draft, and is partial.
type Review struct {
	Instructions string
	Tools        []tools.Tool
	Model        llm.Model
	Settings     llm.Settings // over the member's, less its stop sequences, tool choice and hosted tools
	Rounds       int          // 3 by default
}
