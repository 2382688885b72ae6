package main

import (
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/policy"
)

// A choice is a flag that takes one of a few names.
type choice struct {
	value *string
	flag  string
	names []string
}

func choiceVar(flags *pflag.FlagSet, value *string, flag, usage string, names ...string) {
	flags.Var(choice{value, flag, names}, flag, usage)
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "name" }

func (c choice) Set(name string) error {
	if !slices.Contains(c.names, suggest.Normalize(name)) {
		return suggest.Unknown("--"+c.flag, name, c.names)
	}
	*c.value = suggest.Normalize(name)
	return nil
}

// A timeLimit is a flag that takes a length of time or, as the other limits do, -1.
type timeLimit time.Duration

func (t *timeLimit) Type() string { return "duration" }

func (t *timeLimit) String() string {
	if *t == 0 {
		return "0" // which the help knows not to show as a default
	}
	return time.Duration(*t).String()
}

func (t *timeLimit) Set(text string) error {
	if text == strconv.Itoa(policy.Unlimited) {
		*t = policy.Unlimited
		return nil
	}
	length, err := time.ParseDuration(text)
	*t = timeLimit(length)
	return err
}

// finishFlags keeps a command's flags in the order given, and has the shell
// complete the values that are known.
func finishFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if c, ok := f.Value.(choice); ok {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(c.names, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
		}
	})
	return cmd
}
