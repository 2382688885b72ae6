//go:build unix

package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// The test binary takes the roles of the program.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		main()
		return
	}
	m.Run()
}

func TestEveryFeatureRunsAtItsSmallestSize(t *testing.T) {
	t.Chdir("..")
	small := slices.Clone(features)
	for i := range small {
		small[i].sizes = small[i].sizes[:1]
	}
	var out strings.Builder
	if err := new(bench).report(t.Context(), &out, small); err != nil {
		t.Fatal(err)
	}
	for _, f := range features {
		if !strings.Contains(out.String(), "\n| "+f.name+" |") {
			t.Errorf("no row for %s in:\n%s", f.name, &out)
		}
	}
}

func TestAScriptRefusesAResultThatLacksWhatItWants(t *testing.T) {
	s := making(call{"read_file", object{}, "the last line"})
	if _, err := s([]message{{CallID: "call_0", Content: "no such file"}}); err == nil {
		t.Error("it went on")
	}
}
