package scenario_test

import (
	"testing"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/scenario"
)

func TestBuiltInDriver(t *testing.T) {
	for _, c := range scenario.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			c.Config.Store = memory.NewInMemory()
			local, err := team.New(c.Config)
			if err != nil {
				t.Fatal(err)
			}
			c.Play(t, local)
		})
	}
}
