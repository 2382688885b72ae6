//go:build unix

package builtin_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

func TestLinksRevealNothing(t *testing.T) {
	b := newBench(t, files{".env": "key", ".git/config": "key", ".gitignore": "*.log\n.gitignore", "a.log": "key", "src/ok": "ok"})
	outside := newBench(t, files{"out": "key"})
	for link, target := range map[string]string{
		"env": ".env", "env2": "env", "git": ".git", "log": "a.log", "ok.log": "src/ok", "alias": "src",
		"up": "../002", "absolute": outside.dir, "loop": "loop",
	} {
		b.must(os.Symlink(target, b.path(link)))
	}

	b.gives("list_files", args{}, "src/ok\t2",
		"[files or folders not listed: 3 ignored by git; 8 linked or special (absolute, alias, …); 1 that may hold secrets]", "[files 1-1 of 1]")
	b.gives("read_file", args{"path": "alias/ok"}, "1\tok", "[lines 1-1 of 1]")
	b.refuses("read_file", args{"path": "log"}, "ignores")
	b.refuses("read_file", args{"path": "ok.log"}, "ignores")
	for path, reason := range map[string]string{
		"env": "secrets", "env2": "secrets", "git/config": "secrets", "git/hooks/new": "secrets",
		"up/out": "escapes", "up/new": "escapes", "absolute/out": "escapes", "loop": "links",
	} {
		b.refuses("read_file", args{"path": path}, reason)
		b.refuses("grep", args{"path": path, "pattern": "key"}, reason)
		b.refuses("write_file", args{"path": path, "content": "x"}, reason)
	}
	outside.gives("grep", args{"pattern": "."}, "out:1:key", "[matches 1-1 of 1]")
}

func TestFIFOsDoNotBlock(t *testing.T) {
	b := newBench(t, files{"a": "x"})
	b.must(syscall.Mkfifo(b.path("pipe"), 0o600))
	b.must(syscall.Mkfifo(b.path(".gitignore"), 0o600))
	b.gives("grep", args{"pattern": "x"}, "a:1:x", "[files or folders not searched: 2 linked or special (.gitignore, pipe)]", "[matches 1-1 of 1]")
	b.refuses("read_file", args{"path": "pipe"}, "not a regular file")
	b.refuses("list_files", args{"path": "pipe"}, "not a regular file")
	b.refuses("write_file", args{"path": "pipe", "content": "x"}, "not a regular file")
	b.refuses("read_file", args{"path": "pipe/below"}, "not a directory")
}

func TestFileNameCannotForgeALine(t *testing.T) {
	b := newBench(t, files{"a\t1\nb": "x"})
	b.gives("list_files", args{}, `"a\t1\nb"`+"\t1", "[files 1-1 of 1]")
	b.gives("read_file", args{"path": `"a\t1\nb"`}, "1\tx", "[lines 1-1 of 1]")
}

func TestWriteKeepsModeAndLink(t *testing.T) {
	b := newBench(t, files{"run.sh": "echo old"})
	b.must(os.Chmod(b.path("run.sh"), 0o700))
	b.must(os.Symlink("run.sh", b.path("link")))
	b.gives("write_file", args{"path": "link", "content": "echo new"}, "Wrote 8 bytes to run.sh.")
	b.gives("edit_file", args{"path": "link", "old": "new", "new": "newer"}, "Edited run.sh at line 1.")
	b.gives("shell", args{"command": "./link; ls -A"}, "newer", "link", "run.sh", "")
}

func TestReadOnlyFileIsNotReplaced(t *testing.T) {
	b := newBench(t, files{"locked": "old"})
	b.must(os.Chmod(b.path("locked"), 0o444))
	b.refuses("write_file", args{"path": "locked", "content": "new"}, "read-only")
	b.refuses("edit_file", args{"path": "locked", "old": "old", "new": "new"}, "read-only")
	b.holds("locked", "old")
}

func TestShell(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "key")
	b := newBench(t, files{"a": "text\n"})
	b.gives("shell", args{"command": `cat a -; echo "[$OPENAI_API_KEY]" >&2`}, "text", "[]", "")
	b.gives("shell", args{"command": "true"}, "[no output]")
	b.refuses("shell", args{"command": "echo why; exit 3"}, "exit status 3\nwhy")
	b.refuses("shell", args{"command": "true", "timeout_seconds": 601}, "1 to 600")
	b.gives("shell", args{"command": `printf 'Gr\366\337e'`}, `Gr\xF6\xDFe`, `[bytes that are not UTF-8 are shown as \xNN]`)
}

func TestLongOutputIsKeptOrItsLossSurvivesACut(t *testing.T) {
	b := newBench(t, nil)
	got, err := b.call("shell", args{"command": "seq 1 400000"})
	if lines := strings.Count(got, "\n"); err != nil || lines != 400_000 {
		t.Errorf("got %d lines, %v", lines, err)
	}
	got, err = b.call("shell", args{"command": "echo first; seq 1 1000000; echo last"})
	b.must(err)
	shown := tools.StartEnd.Cut(got, 200)
	if !strings.HasPrefix(shown, "first\n") || !strings.Contains(shown, "last\n") || !strings.HasSuffix(shown, "the 597451 bytes between cannot be recalled]") {
		t.Errorf("the model is shown:\n%s", shown)
	}
}

// The test's own binary plays the program that is killed while its command holds a FIFO open.
func TestShellEndsWithItsProgram(t *testing.T) {
	const folderVariable = "BUILTIN_TEST_SHELL_FOLDER"
	if dir := os.Getenv(folderVariable); dir != "" {
		_, err := bench{t, dir}.call("shell", args{"command": "exec 3>pipe; sleep 900 & wait"})
		t.Fatalf("the command ended: %v", err)
	}
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		b := newBench(t, nil)
		b.must(syscall.Mkfifo(b.path("pipe"), 0o600))
		program := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		program.Env = append(os.Environ(), folderVariable+"="+b.dir)
		b.must(program.Start())
		pipe, err := os.Open(b.path("pipe"))
		b.must(err)
		b.must(program.Process.Signal(signal))
		_, err = io.ReadAll(pipe)
		b.must(errors.Join(err, pipe.Close()))
		if program.Wait() == nil {
			t.Errorf("the program outlived %v", signal)
		}
	}
}

// The background process holds a FIFO open, so the FIFO's end is the proof of its death.
func TestShellLeavesNothingRunning(t *testing.T) {
	for name, test := range map[string]struct {
		arguments string
		want      error
	}{
		"exit":    {`{"command": "exec 3>pipe; sleep 900 &"}`, nil},
		"timeout": {`{"command": "exec 3>pipe; sleep 900 & wait", "timeout_seconds": 1}`, tools.ErrTimeout},
		"cancel":  {`{"command": "exec 3>pipe; sleep 900 & wait"}`, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, nil)
			b.must(syscall.Mkfifo(b.path("pipe"), 0o600))
			shell, err := builtin.Shell(b.dir)
			b.must(err)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			done := make(chan error)
			go func() {
				_, err := shell.Invoke(ctx, tools.Call{Arguments: []byte(test.arguments)})
				done <- err
			}()

			pipe, err := os.Open(b.path("pipe"))
			b.must(err)
			defer pipe.Close()
			if name == "cancel" {
				cancel()
			}
			_, err = io.ReadAll(pipe)
			b.must(err)
			if err := <-done; !errors.Is(err, test.want) {
				t.Errorf("got %v, want %v", err, test.want)
			}
		})
	}
}
