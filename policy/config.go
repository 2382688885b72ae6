package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
)

// Config is an agent's context settings. The zero value is the safe default.
// Names ignore case, outer spaces, and the difference between - and _.
type Config struct {
	// Strategy names a built-in strategy, or [Off]. The default is [Smart].
	Strategy string
	// Custom is a strategy of your own, in place of Strategy.
	Custom Strategy

	// DisableAutoCompact leaves the history alone until a request would overflow.
	DisableAutoCompact bool
	// CompactThreshold is the share of the usable budget that starts a compaction: 0.8.
	CompactThreshold float64
	// WorkingTokens starts a compaction when the verbatim turns pass it, whatever the window.
	// Left unset, Smart compacts when that costs less than carrying idle turns on.
	WorkingTokens int
	// RecentTokens of the newest turns stay verbatim under Smart, where the window allows: 3,000.
	RecentTokens int
	// WindowMessages is how many messages [SlidingWindow] keeps: 20.
	WindowMessages int
	// ToolResultTokens caps the results of one reply's calls together: 12,000, and
	// at most a quarter of the usable budget.
	ToolResultTokens int

	// OutputReserve is the room kept for a reply. The default depends on the model.
	OutputReserve int
	// Segments overrides parts of the budget. Those left unset keep their defaults.
	Segments Segments

	// SummaryModel writes the summaries. The default is the agent's own model.
	SummaryModel llm.Model
	// SummaryTimeout bounds one summary call: five minutes.
	SummaryTimeout time.Duration

	// ConversationCompaction makes Smart write its summaries as [Conversation] does.
	ConversationCompaction bool
	// ConversationAnalyzer is [Hybrid] (the default), [RuleBased] or [LLMOnly].
	ConversationAnalyzer string
	// ConversationMinRatio is the share of the history that Conversation must
	// save; below it, Smart does the work: 0.3.
	ConversationMinRatio float64

	// MonitorPath is a file to which a [Snapshot] is added before every step.
	MonitorPath string
	// MonitorFormat is [Human] (the default) or [JSON].
	MonitorFormat string

	// DisableRedaction lets secrets into snapshots, logs, errors and events.
	// Redaction never changes what the model is sent.
	DisableRedaction bool
	// RedactPatterns are further regular expressions to redact.
	RedactPatterns []string
	// RedactEmails redacts email addresses too.
	RedactEmails bool

	// Policy is a team's ledger policy: [Isolated] (the default) or [Shared].
	Policy string
	// SharedTokens is the one context budget under Shared. The default is the
	// smallest usable budget among the members.
	SharedTokens int
	// PeerTokens bounds the excerpts of peers' results in one prompt. The default
	// is a small share of the usable budget.
	PeerTokens int

	// Reset names fields, such as "RedactEmails", that a member of a team does not
	// inherit. It is how a member turns off what its team has turned on.
	Reset []string
}

// The built-in strategies.
const (
	Smart          = "smart"           // keep what is in use, and put the rest aside behind a summary
	Truncate       = "truncate"        // drop the oldest turns
	SlidingWindow  = "sliding_window"  // keep the newest messages
	PruneTools     = "prune_tools"     // keep every message, and shrink old results to stubs
	NonDestructive = "non_destructive" // hide old turns that are not marked critical
	Summarize      = "summarize"       // replace old turns with a model's summary
	Conversation   = "conversation"    // replace them with topic, goal, progress, decisions and open items
	Off            = "off"             // count nothing and cut nothing
)

// The conversation analyzers.
const (
	Hybrid    = "hybrid"     // the model improves a draft made by rule, which stands if the model fails
	RuleBased = "rule_based" // no model call
	LLMOnly   = "llm_only"
)

// The snapshot formats.
const (
	Human = "human"
	JSON  = "json" // one object a line
)

// The ledger policies.
const (
	Isolated = "isolated" // each member has its own ledger, budget, facts and log
	Shared   = "shared"   // one context budget and common facts; recall reaches peers' logs
)

// Strategies returns the names of the seven built-in strategies.
func Strategies() []string {
	return []string{Smart, Truncate, SlidingWindow, PruneTools, NonDestructive, Summarize, Conversation}
}

// Resolve checks c and returns it with canonical names, and with the defaults
// that do not depend on the model filled in.
func (c Config) Resolve() (Config, error) {
	if c.Custom != nil && c.Strategy != "" {
		return c, errors.New("both Strategy and Custom are set; choose one")
	}
	c.CompactThreshold = cmp.Or(c.CompactThreshold, 0.8)
	c.ConversationMinRatio = cmp.Or(c.ConversationMinRatio, 0.3)
	c.RecentTokens = cmp.Or(c.RecentTokens, 3000)
	c.WindowMessages = cmp.Or(c.WindowMessages, 20)
	c.SummaryTimeout = cmp.Or(c.SummaryTimeout, 5*time.Minute)

	errs := []error{
		choose(&c.ConversationAnalyzer, "conversation analyzer", Hybrid, RuleBased, LLMOnly),
		choose(&c.MonitorFormat, "monitor format", Human, JSON),
		choose(&c.Policy, "policy", Isolated, Shared),
		share("the compact threshold", c.CompactThreshold),
		share("the conversation's minimum ratio", c.ConversationMinRatio),
		notNegative("working tokens", c.WorkingTokens),
		notNegative("recent tokens", c.RecentTokens),
		notNegative("window messages", c.WindowMessages),
		notNegative("tool result tokens", c.ToolResultTokens),
		notNegative("the output reserve", c.OutputReserve),
		notNegative("shared tokens", c.SharedTokens),
		notNegative("peer tokens", c.PeerTokens),
		notNegative("the summary timeout", c.SummaryTimeout),
		c.Segments.check(),
		checkReset(c.Reset),
	}
	if c.Custom == nil {
		errs = append(errs, choose(&c.Strategy, "strategy", append(Strategies(), Off)...))
	}
	if c.Strategy == Off && (c.Policy == Shared || c.MonitorPath != "") {
		errs = append(errs, errors.New(`strategy "off" counts nothing, so it cannot go with the shared policy or with monitoring`))
	}
	if c.SharedTokens > 0 && c.Policy != Shared {
		errs = append(errs, errors.New(`shared tokens need the policy "shared"`))
	}
	return c, errors.Join(errs...)
}

// choose makes *name one of known. The first of them is the default.
func choose(name *string, what string, known ...string) error {
	chosen := cmp.Or(suggest.Normalize(*name), known[0])
	if !slices.Contains(known, chosen) {
		return suggest.Unknown(what, *name, known)
	}
	*name = chosen
	return nil
}

func share(what string, value float64) error {
	if value > 0 && value <= 1 {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be above 0 and at most 1", what, value)
}

func notNegative[T int | time.Duration](what string, value T) error {
	if value < 0 {
		return fmt.Errorf("%s cannot be negative (%v)", what, value)
	}
	return nil
}
