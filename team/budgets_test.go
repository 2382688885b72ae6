package team_test

import (
	"errors"
	"testing"

	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

func TestFitsRefusesTheWindowsThatARunWould(t *testing.T) {
	long := filler(900)
	for name, cfg := range map[string]team.Config{
		"instructions": {Members: []team.Member{{Role: "a", Instructions: long}}},
		"objective":    {Objective: long, Members: members("a")},
		"item":         {Members: []team.Member{{Role: "a", Items: []string{"x", long}}}},
		"shared":       {Objective: long, Members: members("a"), Context: policy.Config{Policy: policy.Shared}},
	} {
		refused := 0
		for window := 1000; window < 2000; window += 20 {
			model := script{}.model()
			model.Spec.Window, cfg.Model = window, model
			built := newTeam(t, cfg)
			foreseen := built.Fits("Go.")
			_, err := built.Run(t.Context(), "Go.")
			if errors.As(foreseen, new(*policy.FitError)) != (err != nil) {
				t.Errorf("%s in %d tokens: Fits said %v, and the run %v", name, window, foreseen, err)
			}
			if err != nil {
				refused++
			}
		}
		if refused == 0 || refused == 50 {
			t.Errorf("%s: %d windows of 50 were refused", name, refused)
		}
	}
}
