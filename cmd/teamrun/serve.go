package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
	"github.com/agentteam/agentteam/team/serve"
)

const tokenVariable = "TEAMRUN_TOKEN" //nolint:gosec // its name, not its value

// serverGCPercent is half of Go's default. Most of what a busy server holds is waiting
// runs, and room for as much garbage again would buy little time.
const serverGCPercent = 50

type server struct {
	settings          *settings
	store             storeFlag
	addr, name, scope string
	stdio             bool
	token             string
}

func serveCommand() *cobra.Command {
	s := &server{settings: newSettings()}
	cmd := &cobra.Command{
		Use:   "serve NAME|FILE",
		Short: "Serve a team over HTTP, MCP and A2A",
		Long: "Serve a team over HTTP, MCP and A2A. Every request needs the bearer token of " + tokenVariable + ",\n" +
			"or else the one that is printed. Runs go on without their clients. Ctrl-C or SIGTERM saves\n" +
			"them, and the next start takes them up, as it does after a crash.",
		Example: "  teamrun serve team.yaml --addr localhost:8080\n" +
			"  teamrun serve team.yaml --stdio",
		Args:              oneArgument("an example's name or a team file"),
		ValidArgsFunction: completeTeams,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case s.stdio && cmd.Flags().Changed("addr"):
				return usagef("--stdio listens on no address; give one of --stdio and --addr")
			case strings.TrimSpace(s.addr) == "": // which would mean every address
				return usagef("--addr is empty; give one such as localhost:8080, or leave it out")
			}
			if cmd.Flags().Changed("scope") {
				if err := scope.CheckName(s.scope); err != nil {
					return usageError{err}
				}
			}
			s.token = strings.TrimSpace(os.Getenv(tokenVariable))
			// No tool may read it, or a model could approve its own calls.
			if err := os.Unsetenv(tokenVariable); err != nil {
				return err
			}
			if s.settings.source, err = findSource(args[0]); err != nil {
				return err
			}
			return s.settings.withTeam(cmd.Context(), func(b *blueprint) error { return s.serve(cmd.Context(), b) })
		},
	}
	cmd.Flags().StringVar(&s.addr, "addr", "localhost:8080", "the `address` to listen on")
	cmd.Flags().BoolVar(&s.stdio, "stdio", false, "speak MCP on stdin and stdout, and listen on no address")
	cmd.Flags().StringVar(&s.name, "name", "", "servers with the same `name`, scope and store share their runs (default: from the team's path, --dir and --scope)")
	cmd.Flags().StringVar(&s.scope, "scope", "", "the `name` of the scope that all its runs are in")
	s.settings.offer(cmd, teamFlags...)
	s.store.offer(cmd)
	return finishFlags(cmd)
}

// owner names the team in the store, which may hold other teams with files of the same name.
func (s *server) owner() string {
	const sumBytes = 6 // enough for the teams of one store
	sum := sha256.Sum256([]byte(s.settings.source.path + "\x00" + s.settings.dir + "\x00" + s.scope))
	return cmp.Or(s.name, fmt.Sprintf("%s-%x", s.settings.source.title(), sum[:sumBytes]))
}

func (s *server) serve(ctx context.Context, b *blueprint) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(serverGCPercent)
	}
	store, err := s.store.create(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	cfg := b.Config
	cfg.Store, cfg.Logger = store, zerolog.New(os.Stderr).Level(zerolog.WarnLevel).With().Timestamp().Logger()
	t, err := team.New(cfg)
	if err != nil {
		return usageError{err}
	}
	var listener net.Listener
	if !s.stdio { // before any run is taken up
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", s.addr); err != nil {
			return usagef("%w; give another --addr, such as localhost:8081", err)
		}
		defer listener.Close()
	}

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process
	manager, err := runs.New(runs.Config{Team: t, Name: s.owner(), Scopes: []string{s.scope}})
	if err != nil {
		return err
	}
	defer manager.Close()

	caller := serve.Caller{Scope: s.scope, Admin: true, Labels: s.settings.labels()} // with these labels "teamrun resume" can go on too
	title := s.settings.source.title()
	token := cmp.Or(s.token, rand.Text())
	handler, err := serve.New(manager, serve.Config{Auth: serve.Bearer(token, caller), Title: strings.TrimSuffix(title, filepath.Ext(title))})
	if err != nil {
		return err
	}
	if s.stdio {
		context.AfterFunc(ctx, manager.Close) // which ends the calls in progress
		if err := handler.ServeMCP(ctx, &mcp.StdioTransport{}, caller); ctx.Err() == nil {
			return err
		}
		return nil
	}
	s.announce(listener.Addr(), token)
	return handler.Serve(ctx, listener)
}

func (s *server) announce(addr net.Addr, token string) {
	fmt.Fprintf(os.Stderr, "Serving %s at http://%s, with MCP at /mcp and A2A at /a2a\n", plain.Text(s.settings.source.title()), addr)
	if s.token == "" {
		fmt.Fprintf(os.Stderr, "Token: %s (set %s to keep one between starts)\n", token, tokenVariable)
	}
	if tcp, ok := addr.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() {
		fmt.Fprintln(os.Stderr, "Other machines can reach this address, and nothing is encrypted; put a proxy with TLS before it.")
	}
}
