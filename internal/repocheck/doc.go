// Package repocheck has only tests: of the rule on imports, and of the manual.
package repocheck
