package postgres_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/agentteam/agentteam/memory/postgres"
)

func Example() {
	ctx := context.Background()
	store, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	fmt.Println(store.Runs(ctx))
}
