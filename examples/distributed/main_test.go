package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestIntegrationWorkAndRun(t *testing.T) {
	s := settings{address: os.Getenv("AGENTTEAM_TEST_TEMPORAL_ADDRESS"), database: os.Getenv("AGENTTEAM_TEST_POSTGRES_URL"), team: "incident", dir: t.TempDir()}
	if s.address == "" || s.database == "" {
		t.Skip("AGENTTEAM_TEST_TEMPORAL_ADDRESS or AGENTTEAM_TEST_POSTGRES_URL is not set")
	}
	if err := os.WriteFile(filepath.Join(s.dir, "api.log"), []byte("12:00 INFO started\n12:01 ERROR payment failed\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	worked := make(chan error)
	go func() {
		err := s.do(ctx, []string{"work"}, io.Discard)
		stop()
		worked <- err
	}()
	var out strings.Builder
	if err := s.do(ctx, []string{"run"}, &out); err != nil || !strings.Contains(out.String(), "api.log:2") {
		t.Errorf("got %q and %v", &out, err)
	}
	stop()
	if err := <-worked; err != nil {
		t.Error(err)
	}
}
