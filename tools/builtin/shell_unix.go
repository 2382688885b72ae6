//go:build unix

package builtin

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

const shellProgram = "sh"

func shellCommand(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	// A session of its own is a group that one signal ends, and has no terminal
	// on which to ask the user for a password.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func killAll(shell *os.Process) error { return syscall.Kill(-shell.Pid, syscall.SIGKILL) }

func endLeftovers(shell *os.Process) {
	_ = killAll(shell) // fails when there are none
}
