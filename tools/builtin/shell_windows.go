package builtin

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

const shellProgram = "cmd.exe"

func shellCommand(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, shellProgram)
	// cmd.exe does not undo the quoting that exec gives to arguments.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: shellProgram + ` /d /s /c "` + command + `"`}
	return cmd
}

func killAll(shell *os.Process) error {
	return exec.Command("taskkill", "/t", "/f", "/pid", strconv.Itoa(shell.Pid)).Run()
}

// endLeftovers can do nothing here: taskkill finds children only through a living parent.
func endLeftovers(*os.Process) {}
