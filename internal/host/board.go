package host

import (
	"strings"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
)

// A BoardEntry is what a member has left on its team's board, as it is stored: a result or a fact.
type BoardEntry struct {
	Result *sharedctx.Post `json:"result,omitempty"`
	Fact   *memory.Fact    `json:"fact,omitempty"`
}

// BoardOf returns the log of a team's board.
func BoardOf(team memory.LogID) memory.LogID { return logid.Bookkeeping(team, "board") }

// IsBoard reports whether [BoardOf] made a name.
func IsBoard(name string) bool { return strings.HasSuffix(name, BoardOf(memory.LogID{}).Agent) }
