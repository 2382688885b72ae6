package redact

import (
	"regexp"
	"strings"
	"sync"
)

// A phrase is a command or a statement that holds a password with no name before it.
// Its pattern starts at its clue.
type phrase struct {
	clues   []string
	pattern *regexp.Regexp
}

var phrases = sync.OnceValue(func() []phrase {
	const word = `(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'\\]+))`
	return []phrase{
		{[]string{"IDENTIFIED ", "identified "}, regexp.MustCompile(`^(?i:identified (?:with \w+ )?by) +(?:'([^'\n]+)'|"([^"\n]+)")`)},
		{[]string{"mysql", "mariadb"}, regexp.MustCompile(`^\w+(?: [^\n|;]*?)? -p` + word)},
		{[]string{"sshpass ", "docker login "}, regexp.MustCompile(`^[^\n|;]*? -p ?` + word)},
		{[]string{":5432:"}, regexp.MustCompile(`^:5432:[^\s:]+:[^\s:]+:(\S+)`)}, // .pgpass
		{[]string{` value="`}, regexp.MustCompile(`^ value="([^"\n]+)"\s+(?:key|name)="[^"\n]*(?i:password|secret|api_?key)"`)},
		{[]string{"ConvertTo-SecureString "}, regexp.MustCompile(`^\S+ +(?:-String +)?(?:'([^'\n]+)'|"([^"\n]+)")`)},
		{[]string{"redis-cli "}, regexp.MustCompile(`^[^\n|;]*? -a ` + word)},
		{[]string{"curl "}, regexp.MustCompile(`^(?:[^\n|;]|\\\n)*?\s(?:-u|--user)[ =]?\\?["']?[^\s:]*:([^\s"'\\]+)`)},
	}
})

func commands(s string, hide func(start, end int)) {
	for _, p := range phrases() {
		for _, clue := range p.clues {
			each(s, clue, func(at int) int {
				from, to := group(p.pattern.FindStringSubmatchIndex(s[at:min(len(s), at+reachAfter)]))
				if secret.covers(s[at+from : at+to]) {
					hide(at+from, at+to)
				}
				return at + to
			})
		}
	}
	// The address of Go's MySQL driver has no scheme.
	each(s, "@tcp(", func(at int) int {
		from := max(0, at-reachAfter)
		from += strings.LastIndexAny(s[from:at], " \t\n"+quotes) + 1
		if _, password, ok := strings.Cut(s[from:at], ":"); ok && secret.covers(password) && password != "%s" {
			hide(at-len(password), at)
		}
		return at
	})
}
