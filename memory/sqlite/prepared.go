package sqlite

import (
	"context"
	"database/sql"
	"sync"
)

// prepared keeps the statements that it has run, since SQLite takes longer to plan
// a small read than to do it. They are closed with db.
type prepared struct {
	db *sql.DB

	mu         sync.Mutex
	statements map[string]*sql.Stmt
}

// QueryContext leaves it to the caller to look at ctx between rows. To watch it would
// start two goroutines, which also takes longer than a small read.
func (p *prepared) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	statement, err := p.statement(ctx, text)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(context.WithoutCancel(ctx), args...)
}

func (p *prepared) statement(ctx context.Context, text string) (*sql.Stmt, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if kept := p.statements[text]; kept != nil {
		return kept, nil
	}
	statement, err := p.db.PrepareContext(ctx, text)
	if err != nil {
		return nil, err
	}
	p.statements[text] = statement
	return statement, nil
}
