// Teamrun runs teams of LLM agents, resumes their runs, and shows what each agent
// saw and what it cost. Its manual is docs/teamrun.md.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/suggest"
)

// An exitCode is an error that has been reported already.
type exitCode int //nolint:errname // it names the status, not a fault

//nolint:errname // as above
const (
	exitFailed      exitCode = 1 // or partial
	exitUsage       exitCode = 2
	exitPaused      exitCode = 3
	exitDiffers     exitCode = 4
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// A usageError is a mistake in the command line or the configuration.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	root, parsed := newRoot(), false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	err := root.Execute()
	if err == nil {
		return
	}
	code, reported := errors.AsType[exitCode](err)
	if !reported {
		fmt.Fprintln(os.Stderr, "teamrun:", plain.Text(err.Error()))
		code = exitFailed
		if !parsed || errors.As(err, new(usageError)) {
			code = exitUsage
		}
	}
	os.Exit(int(code))
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "teamrun",
		Short: "Run teams of LLM agents, and see what each one saw and spent",
		Long: "Run teams of LLM agents, and see what each one saw and spent.\n\n" +
			"The answer goes to stdout and progress to stderr. Exit codes: 0 done, 1 failed or\n" +
			"partial, 2 bad usage or configuration, 3 paused, 4 a playback differs, 130 interrupted.",
		Example: "  teamrun run code-review --model offline --dir .\n" +
			"  teamrun run team.yaml --task \"Why did the build break?\"\n" +
			"  teamrun report last",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(listCommand(), runCommand(), chatCommand(), runsCommand(), resumeCommand(), serveCommand(), scopeCommand(), validateCommand(), checkCommand(),
		inspectCommand(), reportCommand(), replayCommand(), recordCommand())
	return root
}

func explainFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		return suggest.Unknown("flag", "--"+unknown.GetSpecifiedName(), names)
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := invalid.GetFlag()
		wanted := map[string]string{
			"int": "a whole number, such as 8192", "float64": "a number, such as 2.50",
			"duration": "a length of time, such as 90s or 10m", "bool": "true or false",
		}[flag.Value.Type()]
		if wanted == "" {
			return invalid.Unwrap()
		}
		return fmt.Errorf("--%s takes %s, not %q", flag.Name, wanted, invalid.GetValue())
	}
	return fmt.Errorf("%w; see: %s --help", err, cmd.CommandPath())
}

// oneArgument checks that a command is given one thing, which what describes.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes %s, and was given %d arguments; usage: %s", cmd.Name(), what, len(args), cmd.UseLine())
		}
		return nil
	}
}

func oneRun(cmd *cobra.Command, args []string) error {
	return oneArgument(`a run's id, or "last"`)(cmd, args)
}
