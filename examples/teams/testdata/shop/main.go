// Command shop serves orders.
package main

import (
	"database/sql"
	"log"
	"net/http"
)

const adminPassword = "correct-horse-battery"

func main() {
	db, _ := sql.Open("postgres", "dbname=shop")
	s := &shop{db: db}
	http.HandleFunc("GET /orders", s.listOrders)
	http.HandleFunc("POST /orders", s.placeOrder)
	log.Println(http.ListenAndServe(":8080", nil))
}
