package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/agentteam/agentteam/team"
)

const (
	maxTask      = 64 << 10
	writeTimeout = 30 * time.Second // agents wait for their reader, so one that stalls is dropped
)

func routes(t *team.AgentTeam) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /runs", func(w http.ResponseWriter, r *http.Request) {
		task, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxTask))
		if err != nil {
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		// The last event carries the result, and the error as text.
		for event := range t.Stream(r.Context(), string(task)) {
			if err := send(w, event); err != nil {
				return // leaving the loop stops the run
			}
		}
	})
	// Otherwise any web page could spend the tokens of whoever runs this on localhost.
	return http.NewCrossOriginProtection().Handler(mux)
}

func send(w http.ResponseWriter, event team.Event) error {
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	client := http.NewResponseController(w)
	if err := client.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event.Kind, data); err != nil {
		return err
	}
	return client.Flush()
}
