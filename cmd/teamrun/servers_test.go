package main_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestASilentServerEndsAtTheTimeLimit(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer silent.Close()
	u, file := newUser(t), "members: [{role: a, tools: s}]\nmcp_servers: {s: {url: '"+silent.URL+"'}}\n"
	u.write("flag.yaml", file)
	u.write("file.yaml", file+"limits: {time: 300ms}\n")
	u.teamrun(2, "run", "flag.yaml", "--task", "Go.", "--model", "offline", "--trust", "--timeout", "200ms").says("has not answered", "200ms")
	u.teamrun(2, "run", "file.yaml", "--task", "Go.", "--model", "offline", "--trust").says("has not answered", "300ms")
}
