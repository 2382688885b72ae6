package redact

import (
	"regexp"
	"strings"
	"sync"
)

// A layout is a way to write a value beside its name, other than a plain assignment.
// Both patterns start at the name; the group that matches in after is the value.
type layout struct{ before, after *regexp.Regexp }

// How far from a name its layout is looked for.
const (
	reachBefore = 24
	reachAfter  = 1024
)

var layouts = sync.OnceValue(func() (all []layout) {
	// A line may start with a path and a number, as a tool shows it.
	const newline = `[ \t]*\r?\n(?:\S*\d+[\t:-])?[ \t]*`
	expand := strings.NewReplacer(
		"QUOTED", `(?:"""\s*([^"]+?)\s*"""|[@br]?"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|\x60([^\x60\n]+)\x60)`,
		"BARE", `([^\s"'<]\S*)`,
		"TEXT", `GAP(?:<!\[CDATA\[(.+?)\]\]>|([^<\n]*[^<\s]))GAP</`,
		"NEWLINE", newline,
		"EOL", `[ \t]*(?:\r?\n|$)`,
	)
	compile := func(pattern string) *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(expand.Replace(pattern), "GAP", `(?:`+newline+`|[ \t])*`))
	}
	for _, l := range [][2]string{
		{`<[\w:.]*`, `(?:\s[^<>]*[^/<>])?>TEXT`},                                                                                                 // <password>v</password>
		{`=\s*["'][\w:.]*`, `["'][^<>]*?(?:\s(?i:value|content)\s*=\s*QUOTED|>(?:GAP<value>)?TEXT)`},                                             // <add key="password" value="v"/>
		{`>[\w.-]*`, `</\w+>GAP<(?:value|string)>TEXT`},                                                                                          // <key>password</key><string>v</string>
		{`(?i:name|key)["']?\s*[:=]\s*["']?[\w.]*`, `["']?,?GAP["']?(?i:(?:parameter)?value)["']?\s*[:=] *(?:QUOTED|BARE)`},                      // name: PASSWORD, value: v
		{`variable "`, `"\s*\{[^{}]*?default\s*=\s*QUOTED`},                                                                                      // Terraform
		{`(?:\b(?:ENV|ARG|env|[Ss]et[Ee]nv|SetEnv|setx|set(?: -\w+)?)|#define)[ \t]+[\w.]*`, `[ \t]+(?:QUOTED|([^\s"'=]\S*)EOL)`},                // ENV PASSWORD v
		{`\bENV[ \t]+`, `[ \t]+([^\s"'=](?:[^\n\\]*[^\s\\])?)`},                                                                                  // which takes the rest of its line
		{`(?:\A|\n|\d[\t:]|\blogin \S+ )[ \t]*(?:\w+\.)*`, `[ \t]+(?:QUOTED;?|([^\s"'=:(]\S*))EOL`},                                              // .netrc, redis.conf
		{`(?i:with|set|encrypted|login) `, ` +'([^'\n]+)'`},                                                                                      // WITH PASSWORD 'v'
		{`[(,]\s*["'][\w.]*`, `["']\s*(?:,\s*(?:default\s*=\s*)?QUOTED\s*\)|\)\s*(?:or|\|\||\?\?)\s*QUOTED)`},                                    // define('PASSWORD', 'v')
		{`\.`, `\s*(?:\|\||\?\?)\s*QUOTED`},                                                                                                      // env.PASSWORD || "v"
		{`\$\{`, `:[-=]([^}\s]+)\}`},                                                                                                             // ${PASSWORD:-v}
		{`\.`, `\(\s*QUOTED\s*\)`},                                                                                                               // .setPassword("v")
		{``, `(?:\[\d*\]|\??: *&?(?:'static )?[\w.]+(?:\[\w*\])?\??| string| As String)? *(?:[?+]?=|<-)GAP(?:\[\]byte\(|\w*Secret\w*\()?QUOTED`}, // password: str = "v"
		{`<[\w:.]*`, `\s+(?i:value)\s*=\s*QUOTED`},                                                                                               // <password value="v"/>
		{``, `["']?:(?:(?:NEWLINE| *\[)GAPQUOTED|NEWLINE([^\s"':]+)EOL| +[&!]\S+ +(?:QUOTED|BARE))`},                                             // on the next line, in a list, after a YAML tag
		{``, `(?::\*\*|\*\*:) *(?:QUOTED|BARE)| *\| *(?:QUOTED|([^\s|]*\d[^\s|]*)) *\|`},                                                         // Markdown
		{``, ` is:? (?:QUOTED|(\S*\d(?:\S*[^\s.,;)])?))`},                                                                                        // the password is v1
		{``, ` *[?+]= *BARE`},                   // Make
		{``, `: *[|>][+-]?NEWLINE(\S[^\r\n]*)`}, // a YAML block
	} {
		all = append(all, layout{compile(`(?:` + l[0] + `)$`), compile(`^(?:` + l[1] + `)`)})
	}
	return all
})

// besideNames finds the values that stand beside a secret's name, or under it.
func besideNames(s string, hide func(start, end int)) {
	names := secretNamesIn(s)
	labels(s, names, hide)
	columns(s, names, hide)
	inserts(s, names, hide)
}

// labels finds the values of secret names in the layouts of config files and source code.
func labels(s string, names []secretName, hide func(start, end int)) {
	for _, name := range names {
		start, end, named := name.start, name.end, name.secrecy
		before, after := s[max(0, start-reachBefore):start], s[end:min(len(s), end+reachAfter)]
		if after == "" || strings.IndexByte(",.)]", after[0]) >= 0 {
			continue // as most names in source code end, and no layout goes on
		}
		for _, l := range layouts() {
			from, to := group(l.after.FindStringSubmatchIndex(after))
			between, value := after[:from], after[from:to]
			if !named.covers(value) || isLabel(value) || !l.before.MatchString(before) || isPhraseEnd(s[start:end], between, value) {
				continue
			}
			if firstRow().MatchString(strings.TrimLeft(after[to:], quotes)) {
				continue // it is the name of the next column
			}
			if strings.ContainsAny(between, quotes+">") || !isCode(restOfLine(after, from), named) {
				hide(end+from, end+to)
			}
		}
	}
}

// isPhraseEnd tells a heading such as "Password reset" from a line of a config file.
func isPhraseEnd(name, between, value string) bool {
	return strings.TrimSpace(between) == "" && isLetters(name) && isLetters(value) && (isAspect(value) || isMixed(name))
}

// group returns the bounds of the first group that took part in a match.
func group(match []int) (start, end int) {
	for i := 2; i < len(match); i += 2 {
		if match[i] >= 0 {
			return match[i], match[i+1]
		}
	}
	return 0, 0
}

// A secretName is a name in a text that may be a secret's.
type secretName struct {
	start, end int
	secrecy
}

// stems are the first letters of the main words of such names.
var stems = [...]string{"pas", "pwd", "sec", "key", "tok", "aut"}

// stemLetters has, for each place in a stem and each byte, a bit for every stem with that letter there, in either case.
var stemLetters = func() (table [3][256]uint8) {
	for bit, stem := range stems {
		for place := range table {
			table[place][stem[place]] |= 1 << bit
			table[place][stem[place]-('a'-'A')] |= 1 << bit
		}
	}
	return table
}()

// secretNamesIn finds names by their stems.
func secretNamesIn(s string) (names []secretName) {
	for i := 0; i+2 < len(s); i++ {
		if stemLetters[0][s[i]]&stemLetters[1][s[i+1]]&stemLetters[2][s[i+2]] == 0 {
			continue
		}
		start, end := skipBack(s, i, "_-"), skip(s, i, "_-")
		named := secrecyOf(s[start:end])
		inProse := named == doubtful && isLetters(s[start:end]) && strings.HasPrefix(s[end:], " ")
		if named != ordinary && !inProse {
			names = append(names, secretName{start, end, named})
		}
		i = max(i, end-1)
	}
	return names
}
