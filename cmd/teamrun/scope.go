package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/policy"
)

func scopeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scope",
		Short: "See and change what lasts between the runs of a scope",
		Example: "  teamrun scope facts acme\n" +
			"  teamrun scope remember acme writer tone \"plain and short\"\n" +
			"  teamrun scope budget acme --max-cost 20",
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var names []string
			for _, sub := range cmd.Commands() {
				names = append(names, sub.Name())
			}
			return usageError{suggest.Unknown("command", args[0], names)}
		},
	}
	cmd.AddCommand(factsCommand(), rememberCommand(), forgetCommand(), budgetCommand(), deleteScopeCommand())
	return cmd
}

// An openScope is the scope that a command's first argument names, with its store.
type openScope struct {
	*scope.Scope
	store     memory.Store
	storeName string
}

// inScope completes a command that takes a scope's name and some more arguments.
// changes says whether it needs a store where there is none yet.
func inScope(cmd *cobra.Command, more int, changes func() bool, do func(ctx context.Context, s openScope, args []string) error) *cobra.Command {
	var flag storeFlag
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1+more {
			return fmt.Errorf("%s was given %d arguments; usage: %s", cmd.Name(), len(args), cmd.UseLine())
		}
		return scope.CheckName(args[0])
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		open := flag.open
		if changes != nil && changes() {
			open = flag.create
		}
		store, err := open(cmd.Context())
		if err != nil {
			return err
		}
		defer store.Close()
		s, err := scope.New(store, args[0])
		if err != nil {
			return err
		}
		return do(cmd.Context(), openScope{s, store, flag.name()}, args[1:])
	}
	flag.offer(cmd)
	return finishFlags(cmd)
}

func factsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "facts SCOPE", Short: "List the facts that each role knows"}
	asJSON := cmd.Flags().Bool("json", false, "print them as JSON")
	return inScope(cmd, 0, nil, func(ctx context.Context, s openScope, _ []string) error {
		facts, err := redactedFacts(ctx, s)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return writeJSON(os.Stdout, append([]scope.Fact{}, facts...))
		case len(facts) == 0:
			fmt.Fprintf(os.Stderr, "The scope %q has no facts in %s.\n", s.Name(), s.storeName)
			return nil
		}
		rows := [][]string{{"ROLE", "KEY", "SET", "VALUE"}}
		for _, f := range facts {
			rows = append(rows, []string{plain.Line(f.Role), plain.Line(f.Key), f.Time.Local().Format("2006-01-02 15:04"), plain.Line(f.Value)})
		}
		return printTable("llll", rows)
	})
}

// redactedFacts hides in each fact the usual secrets, and those that its run came across.
func redactedFacts(ctx context.Context, s openScope) ([]scope.Fact, error) {
	facts, err := s.Facts(ctx)
	if err != nil {
		return nil, err
	}
	rules, err := redact.New(redact.Config{})
	if err != nil {
		return nil, err
	}
	for i, f := range facts {
		found := secrets.Of(s.store, f.Run, false)
		if err := found.Sync(ctx); err != nil {
			return nil, err
		}
		redactor := rules.Sharing(&found.Known)
		secrets.Learn(redactor, &memory.Entry{Fact: &memory.Fact{Key: f.Key, Value: f.Value}})
		facts[i].Value = redactor.String(f.Value)
	}
	return facts, nil
}

func rememberCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remember SCOPE ROLE KEY VALUE", Short: "Give a role a fact, or correct the one with that key"}
	return inScope(cmd, 3, func() bool { return true }, func(ctx context.Context, s openScope, args []string) error {
		return s.Remember(ctx, scope.Fact{Role: args[0], Key: args[1], Value: args[2]})
	})
}

func forgetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "forget SCOPE ROLE KEY", Short: "Take a fact from a role"}
	return inScope(cmd, 2, nil, func(ctx context.Context, s openScope, args []string) error {
		err := s.Forget(ctx, args[0], args[1])
		if errors.Is(err, scope.ErrUnknownFact) {
			return usageError{err}
		}
		return err
	})
}

func budgetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "budget SCOPE", Short: "Show what the scope's runs have spent together, or limit it"}
	flags := cmd.Flags()
	tokens := flags.Int("max-tokens", 0, "limit them to this many `tokens`, or -1 for no limit")
	dollars := flags.Float64("max-cost", 0, "limit them to this many US `dollars`, or -1 for no limit")
	reset := flags.Bool("reset", false, "count spending from zero again")
	asJSON := flags.Bool("json", false, "print the budget as JSON")
	limits := func() bool { return flags.Changed("max-tokens") || flags.Changed("max-cost") }
	return inScope(cmd, 0, limits, func(ctx context.Context, s openScope, _ []string) error {
		budget, err := s.Budget(ctx)
		if err != nil {
			return err
		}
		limit := budget.Limit
		err = errors.Join(takeLimit(cmd, "max-tokens", *tokens, &limit.Tokens), takeLimit(cmd, "max-cost", *dollars, &limit.Dollars))
		if err == nil && limits() {
			err = s.SetLimit(ctx, limit)
		}
		if err == nil && *reset {
			err = s.ResetSpent(ctx)
		}
		if err != nil {
			return err
		}
		return printBudget(ctx, s.Scope, *asJSON)
	})
}

// takeLimit sets a limit to a flag's value, if that was given.
func takeLimit[T int | float64](cmd *cobra.Command, flag string, value T, limit *T) error {
	switch {
	case !cmd.Flags().Changed(flag):
	case value == policy.Unlimited:
		*limit = 0
	case value > 0:
		*limit = value
	default:
		return usagef("--%s is %v; give a positive value, or -1 for no limit", flag, value)
	}
	return nil
}

func printBudget(ctx context.Context, s *scope.Scope, asJSON bool) error {
	b, err := s.Budget(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		return writeJSON(os.Stdout, b)
	}
	row := func(name string, a scope.Amount) []string {
		return []string{name, plain.Number(a.Tokens), plain.Dollars(a.Dollars)}
	}
	limit := row("Limit", b.Limit)
	if b.Limit.Tokens == 0 {
		limit[1] = "none"
	}
	if b.Limit.Dollars == 0 {
		limit[2] = "none"
	}
	return printTable("lrr", [][]string{{"", "TOKENS", "COST"}, limit, row("Spent", b.Spent), row("Held", b.Held)})
}

func deleteScopeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete SCOPE", Short: "Delete the scope's runs, facts and budget for good"}
	return inScope(cmd, 0, nil, func(ctx context.Context, s openScope, _ []string) error {
		exists, err := s.Exists(ctx)
		if err == nil {
			err = s.Delete(ctx) // even so, since that also ends a deletion that was interrupted
		}
		switch {
		case errors.Is(err, memory.ErrBusy):
			return fmt.Errorf("%w; wait for it, or stop it first", err)
		case err != nil:
			return err
		case !exists:
			return usagef("there is no scope %q in %s; names are compared exactly", s.Name(), s.storeName)
		}
		fmt.Fprintln(os.Stderr, "Deleted the scope", plain.Line(s.Name()))
		return nil
	})
}
