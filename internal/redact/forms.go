package redact

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// keyForms lists the keys that are known by their prefix. After it come at least so
// many letters, digits and characters of also.
var keyForms = [...]struct {
	prefix string
	least  int
	also   string
}{
	{"sk-", 16, "-_"},           // OpenAI, Anthropic, and many compatible services
	{"AIza", 30, "-_"},          // Google
	{"ya29.", 20, "-_."},        // Google OAuth
	{"GOCSPX-", 20, "-_"},       // Google OAuth clients
	{"AKIA", 16, ""},            // AWS
	{"ASIA", 16, ""},            // AWS sessions
	{"ghp_", 20, ""},            // GitHub: personal,
	{"gho_", 20, ""},            // OAuth,
	{"ghu_", 20, ""},            // user,
	{"ghs_", 20, ""},            // server,
	{"ghr_", 20, ""},            // refresh,
	{"github_pat_", 20, "_"},    // and fine-grained
	{"glpat-", 20, "-_"},        // GitLab
	{"gsk_", 30, ""},            // Groq
	{"xai-", 30, ""},            // xAI
	{"hf_", 30, ""},             // Hugging Face
	{"npm_", 30, ""},            // npm
	{"sk_live_", 16, ""},        // Stripe
	{"xoxb-", 20, "-"},          // Slack bots
	{"xoxp-", 20, "-"},          // Slack users
	{"xapp-", 20, "-"},          // Slack apps
	{"rk_live_", 16, ""},        // Stripe, restricted
	{"whsec_", 24, ""},          // webhooks
	{"pypi-AgE", 40, "-_"},      // PyPI
	{"SG.", 60, "-_."},          // SendGrid
	{"hvs.", 24, "-_"},          // Vault
	{"dop_v1_", 40, ""},         // DigitalOcean
	{"dckr_pat_", 20, "-_"},     // Docker Hub
	{"shpat_", 30, ""},          // Shopify
	{"pplx-", 40, ""},           // Perplexity
	{"AGE-SECRET-KEY-", 50, ""}, // age
	{"eyJhbGci", 20, "-_."},     // JSON Web Tokens that start with their algorithm,
	{"eyJ0eXAi", 20, "-_."},     // their type,
	{"eyJraWQi", 20, "-_."},     // or their key
}

const shortestKey = len("sk-") + 16

func vendorKeys(s string, hide func(start, end int)) {
	longWords(s, shortestKey, "-_.", func(start, end int) {
		from := max(0, start-1) // the sign before it may start an escape
		keysIn(s[from:end], func(start, end int) { hide(from+start, from+end) })
	})
}

func keysIn(s string, hide func(start, end int)) {
	for _, form := range &keyForms {
		each(s, form.prefix, func(at int) int {
			if !startsWord(s, at) {
				return at
			}
			body := at + len(form.prefix)
			end := skip(s, body, form.also)
			if key := strings.TrimRight(s[body:end], "."); len(key) >= form.least && !isPhrase(key) {
				hide(at, body+len(key))
			}
			return end
		})
	}
}

// isPhrase reports whether s is short words and hyphens, as in "sk-learn-for-beginners".
func isPhrase(s string) bool {
	const longestWord = 12
	for word := range strings.SplitSeq(s, "-") {
		if len(word) > longestWord || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" {
			return false
		}
	}
	return true
}

// authorizations finds HTTP credentials by their scheme, with or without the header's name.
func authorizations(s string, hide func(start, end int)) {
	after := func(scheme string, isCredential func(string) bool) {
		each(s, scheme, func(at int) int {
			start := skipAny(s, at+len(scheme), " ")
			credential := strings.TrimRight(s[start:skip(s, start, "-._~+/=")], ".")
			if startsWord(s, at) && isCredential(credential) {
				hide(start, start+len(credential))
			}
			return start
		})
	}
	after("Bearer ", looksRandom)
	after("bearer ", looksRandom)
	after("Basic ", isUserAndPassword)
	after("basic ", isUserAndPassword)
}

func isUserAndPassword(encoded string) bool {
	pair, err := base64.StdEncoding.DecodeString(encoded)
	return err == nil && utf8.Valid(pair) && strings.Contains(string(pair), ":")
}

// urlPasswords finds the password in a URL, or a token in the place of its user.
func urlPasswords(s string, hide func(start, end int)) {
	each(s, "://", func(at int) int {
		start := at + len("://")
		end := start
		for end < len(s) && s[end] > ' ' && strings.IndexByte(`/"\<>`, s[end]) < 0 {
			end++
		}
		if host := strings.LastIndexByte(s[start:end], '@'); host >= 0 {
			user, password, _ := strings.Cut(s[start:start+host], ":")
			if password != "" {
				hide(start+len(user)+1, start+host)
			} else if len(user) >= longerThanWords {
				hide(start, start+len(user))
			}
		}
		return at
	})
}

func emails(s string, hide func(start, end int)) {
	each(s, "@", func(at int) int {
		start := skipBack(s, at, "._%+-")
		domain := strings.TrimRight(s[at+1:skip(s, at+1, ".-")], ".-")
		dot := strings.LastIndexByte(domain, '.')
		if start < at && dot > 0 && len(domain)-dot > 2 && isLetters(domain[dot+1:]) {
			hide(start, at+1+len(domain))
		}
		return at
	})
}
