package main_test

import (
	"crypto/rand"
	"encoding/pem"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm/llmtest"
)

func TestPartOfAKeyAndItsPasswordAreShownNowhere(t *testing.T) {
	noise := make([]byte, 1200)
	rand.Read(noise)
	key, password := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE" + " KEY", Bytes: noise})), rand.Text()
	secrets := strings.Split(key, "\n")[1:20]
	secrets = append(secrets, password)

	u := newUser(t)
	u.write("deploy.txt", "<password>"+password+"</password>\n"+key)
	u.write("team.yaml", pair+"    tools: read_file\n")
	for _, arguments := range []string{`{"path":"deploy.txt","limit":21}`, `{"path":"deploy.txt","offset":5,"limit":10}`} {
		server := u.serve(llmtest.ServerConfig{}, callsOnce("read_file", arguments))
		run := u.teamrun(0, "run", "team.yaml", "--base-url", server.url, "--model", "m", "--log", "json").prints(secrets[5])
		u.wantNone("the progress", run.stderr.String(), secrets...)

		u.teamrun(0, "report", "last", "--output", "report.html")
		u.wantNone("the report", u.read("report.html"), secrets...)
		for _, role := range []string{"reader", "writer"} {
			shown := u.teamrun(0, "inspect", "last", "--agent", role, "--step", "2").prints("[redacted]")
			u.wantNone("inspect", shown.stdout.String(), secrets...)
		}
	}
}
