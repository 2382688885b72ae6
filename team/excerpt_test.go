package team_test

import (
	"testing"

	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team"
)

func TestOnlyThoseWhomPeersReadInPartAreToldToLeadWithTheFinding(t *testing.T) {
	const rule = "first 200 characters"
	cfg := team.Config{Process: team.Sequential, Members: members("a", "b", "c")}
	model := script{}.model()
	cfg.Model = model
	run(t, cfg)
	requireContains(t, lastSeenBy(model, "a"), rule)
	requireLacks(t, lastSeenBy(model, "b")+lastSeenBy(model, "c"), rule)
	requireContains(t, lastSeenBy(model, "c"), "- a: a result")

	cfg.ExcerptLength = sharedctx.NoExcerpts
	run(t, cfg)
	requireLacks(t, lastSeenBy(model, "a"), "characters")
	requireLacks(t, lastSeenBy(model, "c"), "a result")
	requireContains(t, lastSeenBy(model, "c"), "b result")
}
