package main_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm/llmtest"
)

const askingTeam = "objective: Paint\nmembers: [{role: wall, tools: ask_user}]"

func TestQuestionsAreAnsweredOnResume(t *testing.T) {
	u := newUser(t)
	u.write("one.yaml", askingTeam)
	u.write("two.yaml", "objective: Paint\nmembers: [{role: wall, tools: ask_user}, {role: door, tools: ask_user}]")
	p := u.serve(llmtest.ServerConfig{}, callsOnce("ask_user", `{"question": "Which colour?\u001b[2J"}`))

	u.teamrun(3, "run", "one.yaml", "--base-url", p.url, "--json").says("wall asks", `Which colour?\u001b[2J`, "--answer TEXT").prints(`"question"`)
	u.teamrun(3, "resume", "last", "--approve", "all")
	u.teamrun(2, "resume", "last", "--approve", "wall@1.1").says("is a question")
	u.teamrun(2, "resume", "last", "--answer", " ").says("empty")
	u.teamrun(0, "resume", "last", "--answer", "hue=blue").prints("hue=blue")
	u.teamrun(2, "resume", "last", "--answer", "red").says("no question")

	u.teamrun(3, "run", "two.yaml", "--base-url", p.url).says("--answer KEY=TEXT")
	u.teamrun(2, "resume", "last", "--answer", "blue").says("2 questions wait")
	u.teamrun(0, "resume", "last", "--answer", "door@1.1=green", "--deny", "all").prints("green", "declined")

	u.teamrun(3, "run", "one.yaml", "--base-url", p.url, "--session", "s", "--task", "Paint it.")
	u.teamrun(0, "run", "one.yaml", "--base-url", p.url, "--session", "s", "--task", "Ochre.").prints("Ochre.")
}

func TestInAPipedChatTheNextLineAnswers(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", askingTeam)
	p := u.serve(llmtest.ServerConfig{}, callsOnce("ask_user", `{"question": "Which colour?"}`))
	u.stdin = "Paint it.\nOchre.\n"
	chat := u.teamrun(0, "chat", "team.yaml", "--base-url", p.url).says("Which colour?", "The next message answers").prints("Ochre.")
	if said := chat.stderr.String(); strings.Contains(said, "--answer") {
		t.Errorf("the chat suggests a resume:\n%s", said)
	}
}

func TestIntegrationQuestionsAtTheTerminal(t *testing.T) {
	for answer, want := range map[string]string{"no, yellow": "exit 0", "": "exit 3"} {
		t.Run(want, func(t *testing.T) {
			u := newUser(t)
			u.write("team.yaml", askingTeam)
			p := u.serve(llmtest.ServerConfig{}, callsOnce("ask_user", `{"question": "Blue?"}`))
			term := u.inTerminal("$TEAMRUN run team.yaml --base-url " + p.url)
			term.shows("wall asks", "Blue?", "Your answer")
			term.tmux("send-keys", answer, "Enter")
			term.shows(want)
		})
	}
}
