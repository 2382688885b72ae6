package redact

import (
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/lazy"
)

var (
	// logonClue ends with the command, the option or the name that a logon is given to.
	logonClue = lazy.Regexp(`(?i)(?:\b(?:sqlplus|sqlldr|sqlcl|expdp|impdp|rman|connect|conn)(?: +-\w+| +target)*[ (]|jdbc:oracle:\w+:|` +
		`(?:\b|_)(?:userid|dsn|conn|connect(?:ion)?(?:_?str(?:ing)?)?|(?:db|database|oracle)(?:_?ur[il])?)["']? *[:=])[ \\"']*$`)
	// logonServer starts with what only a server's address can be: //host, host:port, or Oracle's descriptor.
	logonServer = lazy.Regexp(`^(?://\w|[\w.-]+:\d{4,5}\b|\((?i:description))`)
	// revision starts with what follows the name of a package or a repository.
	revision = lazy.Regexp(`^(?:v?\d|[\da-f]{7}|(?:main|master|dev|develop|HEAD|latest|next|stable|release|sha256)\b)`)
)

// How far from a logon's @ its parts are looked for.
const (
	longestPassword = 128
	reachOfClue     = 48
)

// logons finds the password in user/password@database. Since owner/repository@branch
// has the same form, something about it has to tell the two apart.
func logons(s string, hide func(start, end int)) {
	each(s, "@", func(at int) int {
		from := max(0, at-longestPassword)
		slash := from + strings.LastIndexAny(s[from:at], "/@ \t\n")
		if slash < from || s[slash] != '/' {
			return at
		}
		user := skipBack(s, slash, "_#$")
		before, server := s[max(0, user-reachOfClue):user], s[at+1:min(len(s), at+longestPassword)]
		if user == slash || strings.TrimRight(before, "/.@-") != before || !secret.covers(s[slash+1:at]) {
			return at // it is part of a longer path
		}
		password := strings.Trim(s[slash+1:at], `\`+quotes)
		generated := looksGenerated(password) && skip(server, 0, "") > 0 && !revision().MatchString(server)
		if generated || logonServer().MatchString(server) || logonClue().MatchString(before) {
			start := slash + 1 + strings.Index(s[slash+1:at], password)
			hide(start, start+len(password))
		}
		return at
	})
}

// looksGenerated tells a password from a name, and from the end of the rule before a style sheet's @media.
func looksGenerated(password string) bool {
	return isMixed(password) && strings.ContainsAny(password, "0123456789!#%*") && !strings.HasSuffix(password, "}")
}

// sqlGap is white space, in which a tool may have numbered the lines.
const sqlGap = `(?:\s*\n *\d+\t)*\s*`

// These lead from the end of a list of columns to the first row, and from the end of a row to the next.
var (
	firstRow = lazy.Regexp(`^\)` + sqlGap + `(?i:values?)` + sqlGap + `\(`)
	nextRow  = lazy.Regexp(`^\)` + sqlGap + `,` + sqlGap + `\(`)
)

// inserts finds the texts that SQL's INSERT puts in a column with a secret's name.
func inserts(s string, names []secretName, hide func(start, end int)) {
	done := 0
	for _, name := range names {
		if name.start < done {
			continue
		}
		from, to := max(0, name.start-reachAfter), min(len(s), name.end+reachAfter)
		open, end := from+strings.LastIndexByte(s[from:name.start], '('), name.end+strings.IndexByte(s[name.end:to], ')')
		if open < from || end < name.end {
			continue
		}
		done = end
		opening := firstRow().FindString(s[end:to])
		if opening == "" {
			continue
		}
		var columns []secrecy
		for column := range strings.SplitSeq(s[open+1:end], ",") {
			columns = append(columns, secrecyOf(strings.TrimRight(column, " \t\r\n]\\"+quotes)))
		}
		for opening != "" {
			done = hideRow(s, done+len(opening), slices.Clone(columns), hide)
			opening = nextRow().FindString(s[done:min(len(s), done+reachAfter)])
		}
	}
}

// hideRow hides the first text in each secret column of the row that starts at s[i],
// and returns where the row closes. It uses columns up.
func hideRow(s string, i int, columns []secrecy, hide func(start, end int)) int {
	for depth := 0; i < len(s) && len(columns) > 0; i++ {
		switch c := s[i]; {
		case c == '\'':
			end := sqlTextEnd(s, i+1)
			isSpliced := startsWithAny(s[i+1:end], `"{`) // by the code that builds the statement
			if columns[0].covers(s[i+1:end]) && !isSpliced {
				hide(i+1, end)
			}
			i, columns[0] = end, ordinary
		case c == '(':
			depth++
		case c == ')' && depth == 0:
			return i
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			columns = columns[1:]
		}
	}
	return min(i, len(s))
}

// sqlTextEnd returns where the text that starts at s[i] ends. A quote within it is doubled, or follows a backslash.
func sqlTextEnd(s string, i int) int {
	for ; i < len(s); i++ {
		if s[i] == '\\' || strings.HasPrefix(s[i:], "''") {
			i++
		} else if s[i] == '\'' {
			return i
		}
	}
	return len(s)
}
