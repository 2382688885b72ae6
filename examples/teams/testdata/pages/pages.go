// Package pages splits a list into pages.
package pages

// Count returns how many pages it takes to show all the items.
func Count(items, perPage int) int {
	return items / perPage
}
