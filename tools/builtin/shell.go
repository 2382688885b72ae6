package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/agentteam/agentteam/tools"
)

const (
	defaultSeconds = 120
	maxSeconds     = 600
	outputEndBytes = 256 << 10 // kept from each end of a command's output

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
	// The command's own timeout must come first, since that keeps its output.
	tool.Timeout = maxSeconds*time.Second + time.Minute
	return tool
}

func (f folder) shell(ctx context.Context, args shellArgs) (string, error) {
	if args.Seconds < 0 || args.Seconds > maxSeconds {
		return "", fmt.Errorf("timeout_seconds must be from 1 to %d", maxSeconds)
	}
	timeout := time.Duration(cmp.Or(args.Seconds, defaultSeconds)) * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var output bothEnds
	cmd := shellCommand(ctx, args.Command)
	cmd.Dir, cmd.Env = f.real, shellEnvironment()
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Cancel = func() error { return killAll(cmd.Process) }
	cmd.WaitDelay = 500 * time.Millisecond // for a background process that holds the output open
	if err := cmd.Start(); err != nil {
		return "", err
	}
	err := cmd.Wait()
	endLeftovers(cmd.Process)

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

func (b *bothEnds) String() string {
	tail := b.tail[max(len(b.tail)-outputEndBytes, 0):]
	gap := ""
	if lost := b.written - int64(len(b.head)+len(tail)); lost > 0 {
		gap = fmt.Sprintf("\n[… %d bytes of output were discarded …]\n", lost)
	}
	return strings.ToValidUTF8(string(b.head)+gap+string(tail), "\uFFFD")
}
