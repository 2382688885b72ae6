package teams

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/agentteam/agentteam/tools"
)

// The bounds on one query.
const (
	queryTimeout  = 30 * time.Second
	maxRows       = 1000
	maxColumns    = 64
	maxCellRunes  = 200
	maxValueBytes = 4 << 20
)

// A database is a SQLite file that a model may read, and not change or leave.
type database struct{ pool *sql.DB }

// openDatabase opens the file at path, or the one SQLite file in the folder at path.
func openDatabase(path string) (*database, error) {
	path, err := findDatabase(path)
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=ro&_pragma=query_only(1)&_pragma=trusted_schema(0)&_pragma=busy_timeout(5000)",
	}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	var tables int
	err = pool.QueryRow("SELECT count(*) FROM sqlite_schema").Scan(&tables)
	if err == nil && tables == 0 {
		err = errors.New("the database has no tables")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), pool.Close())
	}
	return &database{pool}, nil
}

func findDatabase(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.Mode().IsRegular() && isSQLite(path):
		return path, nil
	case !info.IsDir():
		return "", fmt.Errorf("%s is not a SQLite database", path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	var found []string
	for _, entry := range entries {
		// A link could lead out of the folder.
		if file := filepath.Join(path, entry.Name()); entry.Type().IsRegular() && isSQLite(file) {
			found = append(found, file)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%s has no SQLite database; name one, or the folder that it is in", path)
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("%s has %d SQLite databases; name one, such as %s", path, len(found), found[0])
}

func isSQLite(path string) bool {
	const magic = "SQLite format 3\x00"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	header := make([]byte, len(magic))
	_, err = io.ReadFull(file, header)
	return err == nil && string(header) == magic
}

func (db *database) tools() []tools.Tool {
	type tableArgs struct {
		Table string `json:"table"`
	}
	type queryArgs struct {
		SQL string `json:"sql" jsonschema:"one SELECT, in SQLite's dialect"`
	}
	list := tools.New("list_tables", "List the tables and views, each with its columns.", func(ctx context.Context, _ struct{}) (string, error) {
		text, err := db.query(ctx, `SELECT name, (SELECT group_concat(name, ' ') FROM pragma_table_info(s.name))
			FROM sqlite_schema s WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name`)
		_, rows, _ := strings.Cut(text, "\n")
		return rows, err
	})
	describe := tools.New("describe_table", "Give a table's columns, with their types and keys.", func(ctx context.Context, args tableArgs) (string, error) {
		return db.query(ctx, `SELECT name AS "column", type, concat_ws(' ', iif(pk, 'primary', NULL),
				(SELECT 'references ' || "table" FROM pragma_foreign_key_list(?1) WHERE "from" = c.name)) AS "key"
			FROM pragma_table_info(?1) c`, args.Table)
	})
	query := tools.New("query", "Run a read-only query. The result is a header and rows, with tabs between the cells.", func(ctx context.Context, args queryArgs) (string, error) {
		return db.query(ctx, args.SQL)
	})
	query.Shape = tools.Table // a long result shows its header and both ends; recall has the rest

	all := []tools.Tool{list, describe, query}
	for i := range all {
		all[i].Idempotent, all[i].Timeout = true, queryTimeout
	}
	return all
}

// query runs one SELECT. Nothing else parses as a subquery, so there is no PRAGMA,
// ATTACH or VACUUM INTO, and without a semicolon there is no second statement.
func (db *database) query(ctx context.Context, text string, args ...any) (string, error) {
	text = strings.TrimRight(text, "; \t\r\n")
	if strings.ContainsAny(text, ";\x00") {
		return "", errors.New("give one SELECT with no semicolon in it; char(59) makes one in a string")
	}
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	for limit, value := range map[int]int{sqlite3.SQLITE_LIMIT_ATTACHED: 0, sqlite3.SQLITE_LIMIT_LENGTH: maxValueBytes} {
		if _, err := sqlite.Limit(conn, limit, value); err != nil {
			return "", err
		}
	}
	// This runs nothing. It shows that the text cannot close the outer brackets below.
	subquery := "SELECT * FROM (\n" + text + "\n)"
	if _, err := conn.ExecContext(ctx, "EXPLAIN "+subquery, args...); err != nil {
		return "", fmt.Errorf("%w (only a SELECT can run here)", err)
	}
	// The driver heeds ctx only until the first row, so all the work is done before that.
	rows, err := conn.QueryContext(ctx, fmt.Sprintf(`WITH "the result" AS MATERIALIZED (%s LIMIT %d) SELECT * FROM "the result"`, subquery, maxRows+1), args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	return tabulate(rows)
}

func tabulate(rows *sql.Rows) (string, error) {
	header, err := rows.Columns()
	if err != nil {
		return "", err
	}
	if len(header) > maxColumns {
		return "", fmt.Errorf("the result has %d columns; select at most %d", len(header), maxColumns)
	}
	cells, targets := make([]string, len(header)), make([]any, len(header))
	for i, name := range header {
		cells[i], targets[i] = cellText(name), (*cell)(&cells[i])
	}
	lines := []string{strings.Join(cells, "\t")}
	for rows.Next() {
		if len(lines) > maxRows {
			lines = append(lines, fmt.Sprintf("[stopped after %d rows; aggregate, or use LIMIT and OFFSET]", maxRows))
			break
		}
		if err := rows.Scan(targets...); err != nil {
			return "", err
		}
		lines = append(lines, strings.Join(cells, "\t"))
	}
	if len(lines) == 1 {
		lines = append(lines, "[no rows]")
	}
	return strings.Join(lines, "\n"), rows.Err()
}

// A cell is any value as short text on one line.
type cell string

func (c *cell) Scan(value any) error {
	text := "NULL"
	switch v := value.(type) {
	case nil:
	case []byte:
		text = fmt.Sprintf("[%d bytes]", len(v))
	case float64:
		text = strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		text = v.Format(time.RFC3339Nano)
	default:
		text = fmt.Sprint(v)
	}
	*c = cell(cellText(text))
	return nil
}

var escapes = strings.NewReplacer("\t", `\t`, "\n", `\n`, "\r", `\r`)

func cellText(text string) string {
	if short := fmt.Sprintf("%.*s", maxCellRunes, text); len(short) < len(text) {
		text = fmt.Sprintf("%s [… %d more bytes]", short, len(text)-len(short))
	}
	return escapes.Replace(text)
}
