package builtin_test

import (
	"context"
	"fmt"
	"os"
	"testing/fstest"

	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a scratch folder
	err = os.CopyFS(dir, fstest.MapFS{
		"deploy.md": {Data: []byte("# Deploying\nSet the token first.\n")},
		".env":      {Data: []byte("token=swordfish\n")},
	})
	if err != nil {
		panic(err)
	}

	named, err := builtin.Named(dir, "grep", "read_file")
	if err != nil {
		panic(err)
	}
	found, _ := named[0].Invoke(context.Background(), tools.Call{Arguments: []byte(`{"pattern": "token"}`)})
	fmt.Println(found.Text)
	_, err = named[1].Invoke(context.Background(), tools.Call{Arguments: []byte(`{"path": ".env"}`)})
	fmt.Println(err)
	// Output:
	// deploy.md:2:Set the token first.
	// [files or folders not searched: 1 that may hold secrets]
	// [matches 1-1 of 1]
	// ".env": it may hold secrets, so the file tools do not touch it
}
