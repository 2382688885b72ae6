package builtin

import (
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"
)

// secretPatterns, in gitignore's syntax and in lower case, are the places where
// credentials are usually kept. Version control's own folders hold tokens, and
// hooks that would run what is written there.
const secretPatterns = `
.git
.hg
.svn
.env
.env.*
*.env
!.env.example
!.env.sample
!.env.template
.envrc
.dev.vars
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
*credentials.json
client_secret*.json
service[-_]account*.json
secrets.json
secrets.toml
secrets.yaml
secrets.yml
`

var secrets = sync.OnceValue(func() *gitignore.Matcher {
	matcher := gitignore.New("")
	matcher.AddPatterns([]byte(secretPatterns), "")
	return matcher
})

// isSecret ignores case, as some file systems do.
func isSecret(name string) bool { return secrets().Match(strings.ToLower(name)) }

// maxIgnoreBytes is how much of an ignore file is read.
const maxIgnoreBytes = 1 << 20

// rules are the ignore files in force in one folder. The zero value ignores nothing.
type rules struct {
	files   []ignoreFile
	matcher *gitignore.Matcher
}

type ignoreFile struct {
	dir      string
	patterns []byte
}

func (r rules) ignore(name string, isDir bool) bool {
	return r.matcher != nil && name != "." && r.matcher.MatchPath(name, isDir)
}

// rulesAbove returns the rules that decide on name.
func (t *tree) rulesAbove(name string) rules {
	if name == "." {
		return t.extend(rules{}, ".", ".git/info/exclude")
	}
	dir := path.Dir(name)
	return t.rulesIn(dir, t.rulesAbove(dir))
}

// rulesIn returns the rules that decide on what dir holds.
func (t *tree) rulesIn(dir string, above rules) rules {
	return t.extend(above, dir, path.Join(dir, ".gitignore"))
}

// extend adds a file's patterns for dir. As in git, a file that cannot be read has none.
func (t *tree) extend(r rules, dir, name string) rules {
	file, err := t.openText(name)
	if err != nil {
		return r
	}
	defer file.Close()
	patterns, _ := io.ReadAll(io.LimitReader(file.reader, maxIgnoreBytes))
	if dir == "." {
		dir = ""
	}
	r = rules{append(slices.Clip(r.files), ignoreFile{dir, patterns}), gitignore.New("")}
	for _, f := range r.files {
		r.matcher.AddPatterns(f.patterns, f.dir)
	}
	return r
}
