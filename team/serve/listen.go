package serve

import (
	"context"
	"net"
	"net/http"
	"time"
)

const (
	headerTimeout  = 10 * time.Second
	requestTimeout = time.Minute // to send a body; an answer may take any time
	idleTimeout    = 2 * time.Minute
	shutdownGrace  = 2 * time.Second // for the answers on their way, once the runs are saved
	maxHeader      = 64 << 10
)

// Serve is for a program with no server of its own. It answers on a listener until ctx
// ends, and then closes the manager, which saves the runs in progress.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.runs.Close()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace) // a client that is still there is cut off
	return err
}
