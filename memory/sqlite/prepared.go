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

func (p *prepared) query(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	statement, err := p.statement(ctx, text)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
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
