package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
)

// ownerFlags say whose run it is, and how they will find it again.
type ownerFlags struct {
	scope  scopeFlag
	labels ownLabelsFlag
}

func (f *ownerFlags) offer(cmd *cobra.Command) {
	cmd.Flags().Var(&f.scope, "scope", "whose run it is; roles keep their facts and can recall their earlier runs within a scope")
	cmd.Flags().Var(&f.labels, "label", "a label by which runs --label finds the run; may be repeated")
}

// owned returns a request with its scope, and with its owner's labels beside those of the settings.
func (r *runner) owned(req team.Request) team.Request {
	req.Scope, req.Labels = string(r.owner.scope), r.settings.labels()
	maps.Copy(req.Labels, r.owner.labels.labelsFlag)
	return req
}

// A scopeFlag is the value of --scope. It refuses an empty one, so that an unset
// shell variable does not mean no scope, or all of them.
type scopeFlag string

func (f *scopeFlag) String() string { return string(*f) }
func (f *scopeFlag) Type() string   { return "NAME" }

func (f *scopeFlag) Set(name string) error {
	*f = scopeFlag(name)
	return scope.CheckName(name)
}

// A labelsFlag is the values of --label.
type labelsFlag map[string]string

func (f *labelsFlag) String() string { return "" }
func (f *labelsFlag) Type() string   { return "KEY=VALUE" }

func (f *labelsFlag) Set(pair string) error {
	key, value, ok := strings.Cut(pair, "=")
	if !ok || key == "" {
		return fmt.Errorf("--label takes KEY=VALUE, not %q", pair)
	}
	if _, repeated := (*f)[key]; repeated {
		return fmt.Errorf("--label gives %q twice, and a run has one value for it", key)
	}
	if *f == nil {
		*f = labelsFlag{}
	}
	(*f)[key] = value
	return nil
}

// An ownLabelsFlag refuses the labels that a resume would take for settings.
type ownLabelsFlag struct{ labelsFlag }

func (f *ownLabelsFlag) Set(pair string) error {
	key, _, _ := strings.Cut(pair, "=")
	reserved := []string{labelTeam, labelTeamText, labelTeamPath, labelTeamDigest, labelKeyServer, labelWorkDir, labelURLPartial, runs.OwnerLabel}
	if slices.Contains(reserved, key) || newSettings().flags.Lookup(key) != nil || strings.HasSuffix(key, "_BASE_URL") {
		return fmt.Errorf("teamrun keeps a setting in the label %q; choose another key for --label", key)
	}
	return f.labelsFlag.Set(pair)
}
