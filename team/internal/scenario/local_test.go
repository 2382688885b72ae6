package scenario_test

import (
	"path/filepath"
	"testing"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/scenario"
)

func TestBuiltInDriverAgreesInMemoryAndOnDisk(t *testing.T) {
	for _, c := range scenario.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			playOn := func(store memory.Store) string {
				c.Config.Store = store
				local, err := team.New(c.Config)
				if err != nil {
					t.Fatal(err)
				}
				return c.Play(t, local)
			}
			file, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "runs.db"))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			if onDisk, inMemory := playOn(file), playOn(memory.NewInMemory()); onDisk != inMemory {
				t.Errorf("on SQLite:\n%s\nin memory:\n%s", onDisk, inMemory)
			}
		})
	}
}
