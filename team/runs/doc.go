// Package runs detaches a team's runs from the calls that start them. Any process
// that has the store can watch a run from any event on, decide its approvals and
// cancel it, and a run that a process leaves is taken up by another.
package runs
