package redact

import (
	"slices"
	"strings"
)

// A secrecy is what a name says of its value.
type secrecy int

const (
	ordinary secrecy = iota
	doubtful         // a secret if it looks like one: a "token" may be a parser's
	secret
)

// Names are matched by how they end, without regard to case or punctuation.
var (
	secretNames = [...]string{
		"password", "passwords", "passwd", "passphrase", "secret", "authorization",
		"apikey", "apikeys", "accesskey", "accountkey", "privatekey", "secretkey",
		"accesstoken", "apitoken", "authtoken", "refreshtoken", "sessiontoken",
	}
	doubtfulNames = [...]string{"token", "auth", "cookie", "credential", "credentials"}
)

func secrecyOf(name string) secrecy {
	var buffer [16]byte // holds the longest ending
	start := len(buffer)
	for i := len(name) - 1; i >= 0 && start > 0; i-- {
		if isWord(name[i], "") {
			start--
			buffer[start] = name[i] | ('a' - 'A')
		}
	}
	ends := func(ending string) bool {
		return len(ending) <= len(buffer)-start && string(buffer[len(buffer)-len(ending):]) == ending
	}
	switch {
	case slices.ContainsFunc(secretNames[:], ends),
		strings.HasSuffix(name, "_PASS"), strings.HasSuffix(name, "_TOKEN"),
		ends("pwd") && name != "PWD" && name != "OLDPWD":
		return secret
	case slices.ContainsFunc(doubtfulNames[:], ends),
		name == "pass", strings.HasSuffix(name, "_pass"), strings.HasSuffix(name, "_KEY"):
		return doubtful
	}
	return ordinary
}

// isSecretParameter reports whether a name that is ordinary elsewhere holds a
// credential in a URL's query.
func isSecretParameter(name string) bool {
	switch strings.ToLower(name) {
	case "key", "subscription-key", "sig", "signature", "x-amz-signature", "x-goog-signature":
		return true
	}
	return false
}

// covers reports whether a value under such a name is to be hidden.
func (s secrecy) covers(value string) bool {
	return (s == secret || s == doubtful && looksRandom(value)) && !isStandIn(value)
}

// isStandIn reports whether value only stands where a secret would: a type, a
// keyword, or a reference to a variable.
func isStandIn(value string) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "null", "nil", "none", "str", "string", "required", "missing":
		return true
	}
	variable, isVariable := strings.CutPrefix(value, "$")
	return isVariable && strings.Trim(variable, "{}_ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" || strings.HasPrefix(value, placeholder)
}
