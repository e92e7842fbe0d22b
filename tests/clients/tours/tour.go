// The tour for go-sql-driver/mysql.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func open() *sql.DB {
	dsn := os.ExpandEnv("$DB_USER:$DB_PASSWORD@tcp(127.0.0.1:$DB_PORT)/$DB_NAME?parseTime=true")
	if path := os.Getenv("DB_CA"); path != "" {
		authorities := x509.NewCertPool()
		authorities.AppendCertsFromPEM(must(os.ReadFile(path)))
		check(mysql.RegisterTLSConfig("verified", &tls.Config{RootCAs: authorities}))
		dsn += "&tls=verified"
	}
	return must(sql.Open("mysql", dsn))
}

// fetch returns the values column by column.
func fetch(rows *sql.Rows, err error) ([][]string, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns := make([][]string, len(must(rows.Columns())))
	for rows.Next() {
		cells := make([]any, len(columns))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		check(rows.Scan(cells...))
		for i, cell := range cells {
			columns[i] = append(columns[i], cell.(*sql.NullString).String)
		}
	}
	return columns, rows.Err()
}

func refusals(db *sql.DB) (numbers []uint16) {
	for _, statement := range strings.Split(os.Getenv("REFUSED_SQL"), "\n") {
		refusal := &mysql.MySQLError{}
		if _, err := fetch(db.Query(statement)); err != nil && !errors.As(err, &refusal) {
			panic(err)
		}
		numbers = append(numbers, refusal.Number)
	}
	return numbers
}

// The driver only closes its socket, which a server does not notice and the gateway does.
func isCancelled(db *sql.DB) bool {
	if os.Getenv("DB_USER") != "agent" {
		return false
	}
	patience, release := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer release()
	_, err := db.QueryContext(patience, os.Getenv("SLOW_SQL"))
	return errors.Is(err, context.DeadlineExceeded)
}

func main() {
	db := open()
	run := func(statement string, values ...any) [][]string {
		return must(fetch(db.Query(statement, values...)))
	}
	report := map[string]any{
		"names": run("SELECT name FROM customers ORDER BY id")[0],
		"chosen": run("SELECT name FROM customers WHERE id > ? AND name <> ? AND ? IS NULL LIMIT ?",
			1, "o'brien", nil, 5)[0],
		"typed": fmt.Sprintf("%q", run("SELECT * FROM orders WHERE label = ? AND placed_at < ? ORDER BY id",
			[]byte{0, 255, 39}, time.Date(2024, 1, 1, 3, 0, 0, 0, time.UTC))),
		"tables":    run("SHOW TABLES")[0],
		"columns":   run("DESCRIBE customers")[0],
		"refusals":  refusals(db),
		"cancelled": isCancelled(db),
		"tls":       run("SHOW STATUS LIKE 'Ssl_version'")[1][0],
	}
	transaction := must(db.BeginTx(context.Background(),
		&sql.TxOptions{ReadOnly: true, Isolation: sql.LevelReadCommitted}))
	report["afterwards"] = must(fetch(transaction.Query("SELECT COUNT(*) FROM orders")))[0][0]
	check(transaction.Commit())
	check(json.NewEncoder(os.Stdout).Encode(report))
}
