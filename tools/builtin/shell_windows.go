package builtin

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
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

// startTethered starts cmd so that all its processes are killed when end is called or
// this process dies. Either closes the only handle of the job that they are in.
func startTethered(cmd *exec.Cmd) (end func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	end = func() { _ = windows.CloseHandle(job) }
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		end()
		return nil, err
	}
	// This fails for a command that has already ended, which needs no job.
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return end, nil
}
