// Package serve puts a team behind an [http.Handler], for a program's own server and
// authentication. HTTP with server-sent events, MCP and A2A are three faces on the
// same detached runs, so a run that one starts can be watched or decided through another.
//
// The routes are described in openapi.yaml, which the handler also serves.
package serve

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/runs"
)

const (
	defaultMaxBody     = 4 << 20
	defaultMaxWatchers = 4000
)

// version is what MCP and A2A clients are told of the server's.
const version = "1.0.0"

// Config says how a team is served. It needs Auth.
type Config struct {
	// Auth says who has made a request. An error refuses it with status 401, and is not shown.
	Auth func(*http.Request) (Caller, error)

	// Title and Description tell MCP and A2A clients what the team is for. By
	// default they are the manager's name and the team's objective.
	Title, Description string
	// URL is where clients reach the handler, for the agent card. By default it is
	// taken from each request, which is wrong behind a proxy that ends TLS.
	URL string

	MaxBody     int64 // of a request, in bytes: 4 MiB
	MaxWatchers int   // event streams and MCP or A2A calls that wait for a run: 4,000
}

// A Caller is whoever has made a request.
type Caller struct {
	// Scope is that of the runs that it starts, and of all that it can see.
	Scope string `json:"scope,omitempty"`
	// Labels go on the runs that it starts. A client cannot set or change them.
	Labels map[string]string `json:"labels,omitempty"`
	// DecidesFor names those whose approvals and questions it may see to, as a tool's WaitsFor
	// does. Any caller may see to those that wait for the user.
	DecidesFor []string `json:"decides_for,omitempty"`
	// Admin lets it decide for anyone, and delete its whole scope with the budget.
	Admin bool `json:"admin,omitempty"`
}

func (c Caller) mayDecide(a runs.Approval) bool {
	return a.WaitsFor == "" || c.Admin || slices.Contains(c.DecidesFor, a.WaitsFor)
}

// Bearer returns a [Config.Auth] that takes whoever sends a token for one caller. An
// empty token lets nobody in.
func Bearer(token string, caller Caller) func(*http.Request) (Caller, error) {
	want := sha256.Sum256([]byte(token))
	return func(r *http.Request) (Caller, error) {
		sent := bearerToken(r)
		got := sha256.Sum256([]byte(sent))
		if sent == "" || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			return Caller{}, errors.New("the bearer token is missing or wrong")
		}
		return caller, nil
	}
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// A Server is the handler of one team's runs. It shows no other run of the store.
type Server struct {
	config   Config
	runs     *runs.Manager
	store    memory.Store
	logger   zerolog.Logger
	mux      *http.ServeMux
	origins  *http.CrossOriginProtection
	watchers *semaphore.Weighted

	owner        string
	hasObjective bool // so that a request needs no task
}

// New returns the server of a manager's runs, and has the manager [runs.Manager.Recover]
// those that were left. To shut down, close the manager first: that ends the event streams.
func New(manager *runs.Manager, cfg Config) (*Server, error) {
	managed := manager.Config()
	switch {
	case managed.Team == nil:
		return nil, runs.ErrNoTeam
	case cfg.Auth == nil:
		return nil, errors.New("a server needs Auth, such as serve.Bearer(token, serve.Caller{})")
	case cfg.MaxBody < 0 || cfg.MaxWatchers < 0:
		return nil, errors.New("MaxBody and MaxWatchers must be positive, or left out")
	}
	teamConfig := managed.Team.Config()
	cfg.Title = cmp.Or(cfg.Title, managed.Name)
	cfg.Description = cmp.Or(cfg.Description, teamConfig.Objective, "A team of agents that does the task that it is given.")
	cfg.MaxBody, cfg.MaxWatchers = cmp.Or(cfg.MaxBody, defaultMaxBody), cmp.Or(cfg.MaxWatchers, defaultMaxWatchers)
	s := &Server{
		config: cfg, runs: manager, store: teamConfig.Store, logger: teamConfig.Logger, mux: http.NewServeMux(),
		origins: http.NewCrossOriginProtection(), watchers: semaphore.NewWeighted(int64(cfg.MaxWatchers)),
		owner: managed.Name, hasObjective: teamConfig.Objective != "",
	}
	s.route()
	manager.Recover()
	return s, nil
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	caller, err := s.admit(r)
	if err != nil {
		s.fail(w, r, err)
		return
	}
	r = r.WithContext(context.WithValue(r.Context(), callerKey{}, caller))
	r.Body = http.MaxBytesReader(w, r.Body, s.config.MaxBody)
	w = impatient(w)
	if _, pattern := s.mux.Handler(r); pattern == "" {
		w = unroutedWriter{w}
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) admit(r *http.Request) (Caller, error) {
	caller, err := s.config.Auth(r)
	switch {
	case err != nil:
		return caller, refusal{http.StatusUnauthorized, "the request's credentials are missing or wrong"}
	case bearerToken(r) == "" && s.origins.Check(r) != nil:
		// A browser sends its cookies along whichever page asks it to.
		return caller, refusal{http.StatusForbidden, "a request from another origin needs a bearer token"}
	case r.ContentLength > s.config.MaxBody:
		return caller, &http.MaxBytesError{Limit: s.config.MaxBody}
	}
	return caller, nil
}

// callerKey carries the caller through the handlers of net/http and of the A2A library.
type callerKey struct{}

func callerOf(ctx context.Context) Caller {
	return ctx.Value(callerKey{}).(Caller) //nolint:forcetypeassert // no request may go on without one
}

// admitWatcher takes a place among the watchers, or refuses at once.
func (s *Server) admitWatcher() (leave func(), err error) {
	if !s.watchers.TryAcquire(1) {
		return nil, refusal{http.StatusTooManyRequests, fmt.Sprintf("too many clients are watching runs: the limit is %d", s.config.MaxWatchers)}
	}
	return func() { s.watchers.Release(1) }, nil
}
