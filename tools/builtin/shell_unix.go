//go:build unix

package builtin

import (
	"context"
	"errors"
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

// watchdogScript reads a session's id, waits for the end of its input, and kills the session.
// pkill, where there is one, reaches the commands that have made process groups of their own.
const watchdogScript = `read -r id || exit; read -r _; kill -s KILL -- "-$id"; exec pkill -KILL -s "$id"`

// startTethered starts cmd so that all its processes are killed when end is called or
// this process dies. No handler runs on SIGKILL, so a watchdog waits on a pipe, which
// the kernel closes either way.
func startTethered(cmd *exec.Cmd) (end func(), err error) {
	watched, tether, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()
	watchdog := shellCommand(context.Background(), watchdogScript)
	watchdog.Env, watchdog.Stdin = cmd.Env, watched
	if err := watchdog.Start(); err != nil {
		return nil, errors.Join(err, tether.Close())
	}
	end = func() {
		_ = tether.Close()
		_ = watchdog.Wait() // it fails when nothing was left to kill
	}
	// The command names itself to the watchdog, so it never runs unwatched.
	cmd.Args = append([]string{cmd.Path, "-c", `echo $$ >&3 && exec "$@" 3>&-`, shellProgram}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{tether}
	if err := cmd.Start(); err != nil {
		end()
		return nil, err
	}
	return end, nil
}
