package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

type shop struct{ db *sql.DB }

type order struct {
	Customer string
	Cents    int
}

func (s *shop) listOrders(w http.ResponseWriter, r *http.Request) {
	query := fmt.Sprintf("SELECT cents FROM orders WHERE customer = '%s'", r.FormValue("customer"))
	rows, err := s.db.QueryContext(r.Context(), query)
	if err != nil {
		panic(err)
	}
	for rows.Next() {
		var cents int
		_ = rows.Scan(&cents)
		fmt.Fprintln(w, cents)
	}
}

func (s *shop) placeOrder(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	var o order
	if err != nil || json.Unmarshal(body, &o) != nil {
		http.Error(w, "bad order", http.StatusBadRequest)
		return
	}
	// HACK: a retry charges the card twice.
	go charge(o)
	w.WriteHeader(http.StatusAccepted)
}
