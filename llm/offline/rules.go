package offline

import (
	"regexp"

	"github.com/agentteam/agentteam/internal/lazy"
)

// A rule is a pattern that makes a line worth a look.
type rule struct {
	score   int
	why     string
	pattern func() *regexp.Regexp
	secret  bool // the quote stops before the value
}

func ruleOf(score int, why, pattern string) rule {
	return rule{score: score, why: why, pattern: lazy.Regexp(pattern)}
}

// A topic is the rules that some cue words call for. A cue matches the start of a word.
type topic struct {
	cues  string
	rules []rule
}

// A domain is a kind of file.
type domain struct {
	cues   string
	glob   string
	topics []topic
}

var code = &domain{
	cues: "code source repositor codebase program function bug defect vulnerab",
	glob: "*.{go,py,js,jsx,ts,tsx,java,kt,cs,rb,php,rs,c,h,cc,cpp,swift,scala,sh}",
	topics: []topic{
		{"secur vulnerab inject secret credential auth crypto", []rule{
			{score: 8, why: "a credential seems to be written into the source", secret: true,
				pattern: lazy.Regexp(`(?i)(password|passwd|secret|api_?key|access_?token)\w*["']?\s*(:=|=|:)\s*["'][^"'\s]{8,}["']`)},
			ruleOf(8, "SQL is built from strings, which allows injection",
				`(?i)(Sprintf\(|\bf)["'](select|insert|update|delete) .*(%[sv]|\{\w)|"(select .* from|insert into|update \w+ set|delete from) [^"]*"\s*(\+|%)\s*[\w(]`),
			ruleOf(7, "certificates are not checked", `InsecureSkipVerify\s*[:=]\s*true|verify\s*=\s*False|rejectUnauthorized:\s*false`),
			ruleOf(7, "text is run as a command or as code", `"(ba)?sh",\s*"-c"|shell\s*=\s*True|\bos\.system\(|(^|[\s=(])eval\(|pickle\.loads?\(`),
			ruleOf(5, "a broken hash or cipher", `\b(md5|sha1|des|rc4)\.(New|Sum)|hashlib\.(md5|sha1)\(|createHash\(.(md5|sha1)`),
			ruleOf(5, "markup is inserted without escaping", `template\.HTML\(|\.innerHTML\s*=[^=]|dangerouslySetInnerHTML=`),
			ruleOf(4, "a body is read whole, with no limit here", `ReadAll\(\w+\.Body\)`),
		}},
		{"reliab error failure robust correct concurren race crash", []rule{
			ruleOf(6, "an exception is swallowed", `except\s*:|except .*:\s*pass\b|catch\s*(\(.*\))?\s*\{\s*\}`),
			ruleOf(5, "an error is thrown away", `, _ :?= (strconv\.|os\.|io\.|json\.|http\.|url\.Parse|\w+\.(Query|Exec|Read|Write))|^\s*_ = [\w.]+\(`),
			ruleOf(5, "an HTTP client or server has no timeout", `\bhttp\.(Get|Post|ListenAndServe)\(|&http\.Client\{\}|requests\.(get|post)\([^,]*\)`),
			ruleOf(4, "a panic or an exit, where an error may do", `\bpanic\(|\blog\.Fatal|\.unwrap\(\)|\bprocess\.exit\(`),
			ruleOf(4, "a sleep, which may stand in for synchronisation", `\b(time\.[Ss]leep|Thread\.sleep)\(`),
			ruleOf(3, "a goroutine: check that it ends and that its error is seen", `^\s*go (func\(|[\w.]+\()`),
		}},
		{"maintain debt unfinish readab deprecat style cleanup", []rule{
			ruleOf(5, "the author marked it as wrong", `(//|#|\*)\s*(FIXME|HACK|XXX|BUG)\b`),
			ruleOf(5, "not implemented", `(?i)(panic|Error|Errorf|Exception|New)\(["'](not|un) ?implemented`),
			ruleOf(4, "the author marked it as unfinished", `(//|#|\*)\s*TODO\b`),
			ruleOf(3, "a check is switched off", `//\s*(nolint\s*$|eslint-disable|@ts-ignore)|#\s*(noqa|type: ignore)\s*$`),
			ruleOf(3, "a deprecated package", `\bioutil\.[A-Z]`),
			ruleOf(3, "debugging output", `^\s*(println|console\.log|pdb\.set_trace|breakpoint)\(`),
		}},
	},
}

var logs = &domain{
	cues: "logs logfile incident outage postmortem",
	glob: "{*.log,*.log.[0-9]*,*.out,*.jsonl,*.ndjson,syslog*,messages}",
	topics: []topic{
		{"error fail crash exception", []rule{
			ruleOf(7, "a crash", `(?i)\b(fatal|panic|segfault|out of memory|oom-?kill\w*|traceback)\b`),
			ruleOf(5, "an error", `\b(ERROR|CRITICAL|SEVERE)\b|(?i:level\W{1,3}error|\[error\]|\berror:)|\wException\b`),
			ruleOf(4, "a server error", `(?i)(status\W{1,3}|HTTP/[\d.]+" )5\d\d\b`),
		}},
		{"slow latenc perform saturat resource capacity timeout", []rule{
			ruleOf(5, "a resource ran out", `(?i)\b(exhausted|no space left|too many (open|connections|requests)|queue (is )?full|throttl\w+)\b`),
			ruleOf(4, "a timeout", `(?i)\b(timed out|timeout (after|waiting)|deadline exceeded)\b`),
			ruleOf(3, "something slow", `(?i)\bslow\b|\b\d{4,}(\.\d+)? ?ms\b`),
		}},
		{"change deploy release config timeline restart", []rule{
			ruleOf(7, "a change", `(?i)\b(deploy(ed|ing)?|roll(ed|ing)? ?back|migration|config\w* (changed|reloaded|updated)|feature flag)\b`),
			ruleOf(4, "a restart or a recovery", `(?i)\b(restart(ed|ing)|shutting down|failover|recovered)\b`),
		}},
	},
}

// In documents the task's words find the lines, and a rule only favours some of them.
var documents = &domain{
	cues: "document docs handbook paper article research",
	glob: "*.{md,markdown,txt,rst,adoc,org,tex,html}",
	topics: []topic{
		{"figure number cost price metric", []rule{ruleOf(2, "gives a figure", `[$€£]\d|\d ?(%|\pL{2,})`)}},
		{"sceptic skeptic caveat risk objection contradict", []rule{
			ruleOf(2, "has a reservation", `(?i)\b(however|but|except|unless|although|risks?|cannot|no longer|not)\b`),
		}},
	},
}
