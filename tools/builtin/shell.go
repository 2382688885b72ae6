package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/textenc"
	"github.com/agentteam/agentteam/tools"
)

const (
	defaultSeconds = 120
	maxSeconds     = 600
	outputGrace    = 500 * time.Millisecond // for a background process that holds the output open
	outputEndBytes = 3 << 20                // kept from each end of a command's output; escaped, both still fit a result

	// shellVariables are all that a command inherits of the environment.
	shellVariables = "PATH HOME USER LOGNAME LANG LC_ALL LC_CTYPE TZ TMPDIR " +
		"SYSTEMROOT COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA TEMP TMP"
)

type shellArgs struct {
	Command string `json:"command"`
	Seconds int    `json:"timeout_seconds,omitempty" jsonschema:"120 by default, at most 600"`
}

func (f folder) shellTool() tools.Tool {
	tool := tools.New(shellName, "Run a command with "+shellProgram+" and return its output. "+
		"Each call starts afresh in the folder, with no input.", f.shell)
	tool.Changes, tool.NeedsApproval = true, true
	tool.Preview = tools.New(shellName, tool.Description, f.previewShell).Run
	// The command's own timeout must come first, since that keeps its output.
	tool.Timeout = maxSeconds*time.Second + time.Minute
	return tool
}

func (args shellArgs) timeout() (time.Duration, error) {
	if args.Seconds < 0 || args.Seconds > maxSeconds {
		return 0, fmt.Errorf("timeout_seconds must be from 1 to %d", maxSeconds)
	}
	return time.Duration(cmp.Or(args.Seconds, defaultSeconds)) * time.Second, nil
}

func (f folder) previewShell(_ context.Context, args shellArgs) (string, error) {
	timeout, err := args.timeout()
	command := strings.ReplaceAll(strings.TrimRight(args.Command, "\n"), "\n", "\n  ")
	return fmt.Sprintf("in %s, for at most %.0f seconds:\n$ %s", display(f.given), timeout.Seconds(), command), err
}

func (f folder) shell(ctx context.Context, args shellArgs) (string, error) {
	timeout, err := args.timeout()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var output bothEnds
	cmd := shellCommand(ctx, args.Command)
	cmd.Dir, cmd.Env = f.real, shellEnvironment()
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Cancel = func() error { return killAll(cmd.Process) }
	cmd.WaitDelay = outputGrace
	endLeftovers, err := startTethered(cmd)
	if err != nil {
		return "", err
	}
	err = cmd.Wait()
	endLeftovers()

	text := cmp.Or(output.String(), "[no output]")
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return text, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", fmt.Errorf("%w after %v and the command was killed\n%s", tools.ErrTimeout, timeout, text)
	}
	return "", fmt.Errorf("%w\n%s", err, text)
}

func shellEnvironment() []string {
	env := []string{"TERM=dumb", "NO_COLOR=1"}
	for name := range strings.FieldsSeq(shellVariables) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// bothEnds keeps the start and the end of what is written to it.
type bothEnds struct {
	head, tail []byte
	written    int64
}

func (b *bothEnds) Write(p []byte) (int, error) {
	b.written += int64(len(p))
	n := min(len(p), outputEndBytes-len(b.head))
	b.head, b.tail = append(b.head, p[:n]...), append(b.tail, p[n:]...)
	if len(b.tail) > 2*outputEndBytes {
		b.tail = append(b.tail[:0], b.tail[len(b.tail)-outputEndBytes:]...)
	}
	return len(p), nil
}

// String ends with its notices, since a result that is cut again loses its middle.
func (b *bothEnds) String() string {
	tail := b.tail[max(len(b.tail)-outputEndBytes, 0):]
	var gap, notices string
	if lost := b.written - int64(len(b.head)+len(tail)); lost > 0 {
		gap = fmt.Sprintf("\n[… %d bytes of output were discarded …]\n", lost)
		notices = fmt.Sprintf("\n[only the first and last %d MiB of output were kept; the %d bytes between cannot be recalled]", outputEndBytes>>20, lost)
	}
	output := slices.Concat(b.head, []byte(gap), tail)
	if !utf8.Valid(output) {
		notices += "\n[bytes that are not UTF-8 are shown as \\xNN]"
	}
	return textenc.Escape(output) + notices
}
