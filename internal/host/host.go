// Package host is the interface between an agent and whatever it works for: a team,
// another agent, or just its user.
//
// An agent sees a [Host], and a host sees a [Guest]. A tool that hands work to another
// agent sees its [Caller].
package host

import (
	"context"
	"errors"
	"time"

	"github.com/agentteam/agentteam/internal/host/account"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/sharedctx"
)

// A Host gives one agent all that does not come from its config.
type Host interface {
	// Env returns the agent's environment.
	Env() Env
	// Brief returns what the agent is asked to do, or nil if its user tells it.
	Brief(ctx context.Context) (*sharedctx.Brief, error)
	// History returns what has been said in its team's session since it worked on an
	// earlier request or, if last is nil, before it first does.
	History(ctx context.Context, last *memory.Origin) (sharedctx.History, error)
	// Peers returns the rest of its team, or nil if it has none.
	Peers() Peers
	// Budget returns the context budget that it shares with its peers, or nil if its window is its own.
	Budget() Budget
	// Await returns the outcome of a child of the agent, whose brief is saved. It is nil until
	// the child has ended: the agent then pauses, and the host runs the child. A host that
	// runs no children returns [errors.ErrUnsupported], and the agent runs them itself.
	Await(ctx context.Context, child string) (*memory.Outcome, error)
}

// An Env is one agent's environment in a run: where it keeps its work, and what bounds it.
type Env struct {
	Store   memory.Store
	Log     memory.LogID
	Account *account.Account
	Secrets *secrets.Run
	Depth   int           // the delegations between it and the root
	Steps   int           // the limit on them, in the place of its own; zero for that
	Timeout time.Duration // after which it has failed; zero for none
	Origin  memory.Origin // if it is not the one in the log, the agent takes up its brief anew

	Scope *scope.Scope // whose run it is, or nil
	Role  string       // under which that keeps the agent's facts and work; empty if it keeps none
}

// Child returns the log of one of the agent's children.
func (e Env) Child(name string) memory.LogID {
	return memory.LogID{Run: e.Log.Run, Agent: logid.Child(e.Log.Agent, name)}
}

// Peers are the other members of an agent's team.
type Peers interface {
	// News returns what they have posted since the agent was last told. The caller must not change it.
	News(ctx context.Context, told memory.Peers) ([]sharedctx.Post, []memory.Fact, error)
	// Boards returns the names of the logs in which those results and facts are kept.
	Boards() (results, facts string)
	// LabelsOf returns the labels of one of the team's turns.
	LabelsOf(ctx context.Context, turn int) (map[string]string, error)
	// Owns reports whether the agent's tool of a name is the team's own, and not a user's.
	Owns(tool string) bool
	// Knows reports whether the agent has no use for an excerpt of an author's result.
	Knows(author string) bool
	// CheckHandoff returns why the agent may not hand the conversation on, for its model to read.
	CheckHandoff() error
	// PostQuestion adds the agent's question to the team's conversation, with the user's reply if there is one yet.
	PostQuestion(ctx context.Context, q sharedctx.Question) error

	// Only an agent with a [Budget] uses the rest.

	// PostFact makes a fact the team's, unless admit refuses the facts as they would then stand.
	PostFact(ctx context.Context, fact memory.Fact, admit func([]memory.Fact) error) error
	// Logs returns the team's logs, by the names that a member knows them by.
	Logs(ctx context.Context) (map[string]memory.LogID, error)
}

// A Budget is the one context budget of a team under the shared policy. Members are named by their logs.
type Budget interface {
	Tokens() int
	// Share returns the size above which a member should compact itself.
	Share(ctx context.Context, member string) (int, error)
	// Hold waits until the member's prompt fits beside the others, and holds it until Leave.
	Hold(ctx context.Context, member string, tokens int) error
	Leave(ctx context.Context, member string) error
	Ledger(ctx context.Context) (*policy.SharedLedger, error)
}

// Solo returns the host of an agent that is in no team. brief is nil if its user tells it what to do.
func Solo(env Env, brief *sharedctx.Brief) Host { return solo{env, brief} }

type solo struct {
	env   Env
	brief *sharedctx.Brief
}

func (s solo) Env() Env                                        { return s.env }
func (s solo) Brief(context.Context) (*sharedctx.Brief, error) { return s.brief, nil }
func (solo) Peers() Peers                                      { return nil }
func (solo) Budget() Budget                                    { return nil }

func (solo) History(context.Context, *memory.Origin) (sharedctx.History, error) {
	return sharedctx.History{}, nil
}

func (solo) Await(context.Context, string) (*memory.Outcome, error) {
	return nil, errors.ErrUnsupported
}
