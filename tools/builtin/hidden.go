package builtin

import (
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/git-pkgs/gitignore"

	"github.com/agentteam/agentteam/internal/lazy"
)

// secretPatterns, in gitignore's syntax and in lower case, are the places where
// credentials are usually kept. Version control's own folders hold tokens, and
// hooks that would run what is written there.
const secretPatterns = `
.git
.hg
.svn
.env
.env[-_.]*
*.env
.envrc
.envrc.*
.flaskenv
.dev.vars
.dev.vars.*
.secret
.secrets
.ssh
.gnupg
.aws
.azure
.kube
.password-store
**/.docker/config.json
**/.config/gcloud
**/.config/gh
**/.cargo/credentials*
**/.m2/settings.xml
.netrc
_netrc
.npmrc
.pypirc
.pgpass
.my.cnf
.htpasswd
.git-credentials
.vault-token
.terraformrc
.*_history
kubeconfig
*.kubeconfig
id_rsa*
id_dsa*
id_ecdsa*
id_ed25519*
*.pem
*.key
*.p8
*.p12
*.pfx
*.ppk
*.jks
*.keystore
*.kdbx
*.tfstate
*.tfstate.*
*.tfvars
*.tfvars.json
client_secret*.json
service[-_]account*.json
*credentials.json
credentials.csv
secrets.txt
secret.json
secret.y*ml
*[-_.]secret.y*ml
`

// secretFileNames are secret only as files. As folders they are the usual names of packages of code.
var secretFileNames = lazy.Regexp(`^(?:(?:.*[-_.])?(?:credentials|api[-_]?key|token\.json)|secrets?|passwords?|` +
	`(?:\.|(?:access|api|auth|refresh)[-_])?token(?:\.pickle|\.ya?ml)?)$`)

// A file of settings is secret if a word of its name says so, as in secrets.prod.yaml.
var (
	settingsTypes = []string{".json", ".toml", ".yaml", ".yml", ".ini", ".conf", ".cfg", ".properties", ".xml"}
	secretWords   = []string{"secrets", "credentials"}
	templateWords = []string{"example", "sample", "template", "schema"}
)

// templatePatterns are the exceptions, which hold no real values.
const templatePatterns = `
!.env*[-_.]example
!.env*[-_.]sample
!.env*[-_.]template
`

var secrets = sync.OnceValue(func() *gitignore.Matcher {
	matcher := gitignore.New("")
	matcher.AddPatterns([]byte(secretPatterns+templatePatterns), "")
	return matcher
})

var (
	// copyWords end the name of a backup, or of an editor's working copy, as does a number.
	copyWords = []string{"bak", "backup", "bkp", "old", "orig", "new", "save", "copy", "tmp", "swp", "swo", "txt"}
	// stageWords name where a file of settings is used, as in secret.prod.yaml.
	stageWords = []string{"local", "dev", "development", "test", "qa", "stage", "staging", "prod", "production"}
)

// inSecret reports whether name, or a folder above it, is secret. What does not exist is taken for a file.
func (t *tree) inSecret(name string) bool {
	info, err := t.root.Stat(name)
	for isDir := err == nil && info.IsDir(); name != "."; name, isDir = path.Dir(name), true {
		if isSecret(name, isDir) {
			return true
		}
	}
	return false
}

// isSecret reports whether name is that of a secret file, or of a copy of one such as
// server.key.bak. It ignores case, as some file systems do.
func isSecret(name string, isDir bool) bool {
	dir, base := path.Split(strings.ToLower(name))
	dir = path.Base(dir) + "/" // no pattern looks further up
	for ; base != ""; base = originalOf(base) {
		general := withoutStage(base)
		if secrets().Match(dir+base) || general != base && secrets().Match(dir+general) || holdsSecretSettings(base) {
			return true
		}
		if !isDir && secretFileNames().MatchString(general) {
			return true
		}
	}
	return false
}

func holdsSecretSettings(base string) bool {
	if !slices.Contains(settingsTypes, path.Ext(base)) {
		return false
	}
	words := strings.FieldsFunc(base, func(r rune) bool { return !unicode.IsLetter(r) })
	hasOneOf := func(list []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
	}
	return hasOneOf(secretWords) && !hasOneOf(templateWords)
}

// withoutStage returns a name as it would be if one file served every stage.
func withoutStage(base string) string {
	for _, stage := range stageWords {
		before, after, found := strings.Cut(base, stage)
		stem := strings.TrimRight(before, "-_.")
		switch {
		case !found || stem == before || stem == "" || after != "" && after[0] != '.':
		case stem+after == "env": // which alone is the usual name of Python's virtual environment
			return ".env"
		default:
			return stem + after
		}
	}
	return base
}

// originalOf returns a name without the last sign that it is a copy, or "" if it has none.
func originalOf(base string) string {
	if bare := strings.Trim(base, "#~ "); bare != base {
		return bare
	}
	at := strings.LastIndexAny(base, "-_. ")
	word := base[at+1:]
	if at < 0 || !slices.Contains(copyWords, strings.TrimRight(word, "0123456789")) && strings.Trim(word, "(0123456789)") != "" {
		return ""
	}
	return base[:at]
}
