package llmtest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
)

func ExampleNew() {
	model := llmtest.New(llmtest.Call("grep", `{"pattern":"timeout"}`), llmtest.Say("It timed out."))

	req := &llm.Request{Messages: []*llm.Message{{Role: llm.User, Text: "What failed?"}}}
	resp, err := model.Generate(context.Background(), req, nil)
	if err != nil {
		log.Fatal(err)
	}
	req.Messages = append(req.Messages, resp.Message) // and no result for its call
	_, err = model.Generate(context.Background(), req, nil)

	fmt.Print(llmtest.Text(model.Requests()[1]))
	fmt.Println(err)
	// Output:
	// What failed?
	// grep {"pattern":"timeout"}
	// the request was rejected: message 1 is not followed by the results of its calls call_1
}

func ExampleNewServer() {
	server := llmtest.NewServer(llmtest.New(llmtest.Say("Hello.")), llmtest.ServerConfig{Window: 8192})
	defer server.Close()

	model, err := openai.NewWith(openai.Config{Model: "scripted", BaseURL: server.URL})
	if err != nil {
		log.Print(err)
		return
	}
	req := &llm.Request{Messages: []*llm.Message{{Role: llm.User, Text: "Say hello."}}}
	_, err = model.Generate(context.Background(), req, func(text string) { fmt.Println(text) })
	fmt.Println(server.Stats().Served, err)
	// Output:
	// Hello.
	// 1 <nil>
}
