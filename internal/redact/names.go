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
	likely           // a secret unless it is a small number: DB_PASSWORD_PROD, but PASSWORD_TRIES too
	secret
)

// Names are matched by how they end, without regard to case or punctuation.
var (
	secretNames = [...]string{
		"password", "passwords", "passwd", "passwort", "passphrase", "secret", "authorization", "requirepass", "masterauth",
		"apikey", "apikeys", "accesskey", "accountkey", "privatekey", "secretkey",
		"encryptionkey", "signingkey", "masterkey", "presharedkey", "storepass", "keypass", "dbpass", "psk",
		"accesstoken", "apitoken", "authtoken", "refreshtoken", "sessiontoken",
	}
	doubtfulNames = [...]string{"token", "auth", "cookie", "credential", "credentials"}

	// After a secret's name, these words name something about it, as in PASSWORD_FILE.
	aspects = strings.Fields(`age algorithm arn at auth authentication budget changed chars command count days dir enabled encoder encryption
		endpoint env error expiration expires expiry field file format header hint id ids input label len length limit manager max message
		method min mode name names path pattern policy prefix prompt provider ref regex required reset rotation rules size stdin store
		strength timeout ttl type uri url usage var version`)
)

// secrecyOf judges a name by its end, or by what comes before words that only say
// which secret it is, as in API_KEY_2 and passwordForStaging.
func secrecyOf(name string) secrecy {
	named := secrecyOfEnd(name)
	const maxQualifiers = 4
	for range maxQualifiers {
		start := lastWordOf(name)
		if named > doubtful || start == 0 {
			break
		}
		rest := strings.TrimRight(name[:start], "_-")
		before := secrecyOfEnd(rest)
		if before > named {
			if isAspect(name[start:]) {
				break
			}
			named = min(before, likely)
		} else if len(rest) >= len("pwd") && isAspect(name[start:]) {
			break
		}
		name = rest
	}
	return named
}

func isAspect(word string) bool {
	return slices.ContainsFunc(aspects, func(aspect string) bool { return len(aspect) == len(word) && strings.EqualFold(aspect, word) })
}

// lastWordOf returns where the last word or number of a name starts.
func lastWordOf(name string) int {
	for i := len(name) - 1; i > 0; i-- {
		before, c := name[i-1], name[i]
		if !isWord(before, "") || isDigit(before) != isDigit(c) || before >= 'a' && c <= 'Z' {
			return i
		}
	}
	return 0
}

// lastLetters has the last two letters of every name that [secrecyOfEnd] knows, which rules out most others.
var lastLetters = func() (set pairSet) {
	for _, name := range slices.Concat(secretNames[:], doubtfulNames[:], []string{"pass", "pw", "pwd", "key"}) {
		set.add(pair(name, len(name)-2))
	}
	return set
}()

func secrecyOfEnd(name string) secrecy {
	var buffer [16]byte // holds the longest ending
	start := len(buffer)
	for i := len(name) - 1; i >= 0 && start > 0; i-- {
		if isWord(name[i], "") {
			start--
			buffer[start] = name[i] | ('a' - 'A')
		}
	}
	if !lastLetters.has(pair(string(buffer[len(buffer)-2:]), 0)) {
		return ordinary
	}
	ends := func(ending string) bool {
		return len(ending) <= len(buffer)-start && string(buffer[len(buffer)-len(ending):]) == ending
	}
	switch {
	case slices.ContainsFunc(secretNames[:], ends),
		strings.HasSuffix(name, "_PASS"), strings.HasSuffix(name, "_PW"), strings.HasSuffix(name, "_TOKEN"),
		ends("pwd") && name != "PWD" && name != "OLDPWD":
		return secret
	case slices.ContainsFunc(doubtfulNames[:], ends),
		name == "pass", strings.HasSuffix(name, "_pass"), strings.HasSuffix(name, "Pass"), strings.HasSuffix(name, "_KEY"):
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
	const smallNumber = len("9999")
	switch s {
	case ordinary:
		return false
	case doubtful:
		return (looksRandom(value) || isUserAndPassword(value)) && !isStandIn(value)
	case likely:
		return len(value) > smallNumber && !isStandIn(value)
	default:
		return !isStandIn(value)
	}
}
