package mask

import (
	"encoding/json"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/flow/flow/internal/lazy"
)

// Shorter values are too often ordinary words, and masking those would garble output.
const shortestSecret = 8

// A secret is one spelling of a variable's value, or of a part of it.
type secret struct {
	value string
	// source tells it from all others, and says nothing of its value.
	source string
	// inFile means that it is from a .env file.
	inFile bool
}

// secretsOf picks the secrets from NAME=value pairs.
func secretsOf(environ []string) (secrets []secret) {
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		secrets = appendSpellings(secrets, secret{source: name}, secretParts(name, value))
	}
	return secrets
}

// secretParts lists what must be hidden of a variable's value.
func secretParts(name, value string) (parts []string) {
	if len(value) < shortestSecret {
		return nil
	}
	if strings.Contains(value, "://") {
		// The password in postgres://postgres:postgres@db is no secret outside that address.
		if u, err := url.Parse(value); err == nil {
			if password, _ := u.User.Password(); password != u.User.Username() && !strings.HasPrefix(u.Scheme, password) {
				parts = append(parts, password)
			}
		}
	}
	if SecretName(name) && !isPath(value) {
		parts = append(parts, strings.Split(value, "\n")...)
	}
	return parts
}

// appendSpellings adds each part as it is, and as JSON, XML and URLs escape it.
func appendSpellings(secrets []secret, from secret, parts []string) []secret {
	for i, part := range parts {
		if part = strings.TrimSpace(part); len(part) < shortestSecret || strings.HasPrefix(part, "-----") || strings.Contains(part, Marker) {
			continue
		}
		spellings := []string{part}
		if urlSafe.end([]byte(part), 0) < len(part) {
			inJSON, _ := json.Marshal(part)
			quoted, inXML := strconv.Quote(part), html.EscapeString(part)
			spellings = append(spellings, string(inJSON[1:len(inJSON)-1]), quoted[1:len(quoted)-1], url.QueryEscape(part),
				inXML, strings.NewReplacer("&#34;", "&quot;", "&#39;", "'").Replace(inXML))
		}
		for j, spelling := range spellings {
			secrets = append(secrets, secret{spelling, from.source + " " + strconv.Itoa(i) + " " + strconv.Itoa(j), from.inFile})
		}
	}
	return secrets
}

var (
	secretWords = strings.Fields("PAT PW AUTH AUTHORIZATION CRED CREDENTIAL COOKIE")
	// secretEndings also count at the end of words that were run together, as in PGPASSWORD.
	secretEndings = strings.Fields("KEY TOKEN SECRET PASSWORD PASSWD PASSPHRASE PASSCODE PASS PWD")
	ordinaryWords = strings.Fields("MONKEY DONKEY TURKEY HOCKEY JOCKEY WHISKEY HOTKEY TURNKEY BYPASS COMPASS ASKPASS OLDPWD")
	// aboutSecrets end the name of a setting that only concerns a secret, as in TOKEN_FILE.
	aboutSecrets = strings.Fields("FILE PATH DIR SOCK NAME TYPE MODE HELPER HOST DOMAIN PROVIDER METHOD BACKEND ALGORITHM HEADER PREFIX " +
		"ENABLED DISABLED REQUIRED TTL TIMEOUT EXPIRY EXPIRATION LIFETIME LENGTH SIZE LIMIT SECONDS MS USER USERNAME ISSUER AUDIENCE")
)

// SecretName reports whether an environment variable's name marks its value as a secret.
func SecretName(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 || name == "PWD" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") || slices.Contains(aboutSecrets, words[len(words)-1]) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool { return isSecretWord(word) || isSecretWord(strings.TrimSuffix(word, "S")) })
}

func isSecretWord(word string) bool {
	endsSo := slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	return endsSo && !slices.Contains(ordinaryWords, word) || slices.Contains(secretWords, word)
}

// wordsOf splits a name at all but letters and where its case turns: myAPIKey2 is MY, API and KEY.
func wordsOf(name string) (words []string) {
	for _, run := range strings.FieldsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }) {
		start := 0
		for i := 1; i < len(run); i++ {
			lowerFollows := i+1 < len(run) && !capitals[run[i+1]] && run[i+1:] != "s"
			if capitals[run[i]] && (!capitals[run[i-1]] || lowerFollows) {
				words, start = append(words, strings.ToUpper(run[start:i])), i
			}
		}
		// PassWord and ApiKey are read both ways.
		if start > 0 {
			words = append(words, strings.ToUpper(run))
		}
		words = append(words, strings.ToUpper(run[start:]))
	}
	return words
}

var pathLike = lazy.Regexp(`^(?:~|\.\.?|[A-Za-z]:)[/\\]|^(?:/[\w.-]+){2,}/?$|^[\w./\\-]+\.(?:pem|key|crt|json|p8|p12|pfx|jks)$`)

// isPath reports whether a value says where a secret is. A key in base64 may start with a slash too.
func isPath(value string) bool {
	if filepath.IsAbs(value) {
		if _, err := os.Stat(value); err == nil {
			return true
		}
	}
	return strings.ContainsAny(value, `/\.`) && pathLike().MatchString(value) && !looksRandom(value)
}

// looksRandom reports whether a text goes from digits to letters, and from small letters to capitals, more often than names do.
func looksRandom(text string) bool {
	length, turns := 0, 0
	for i := range len(text) {
		if c := rune(text[i]); alphanumeric[c] {
			length++
			if i > 0 && alphanumeric[text[i-1]] {
				if before := rune(text[i-1]); unicode.IsDigit(before) != unicode.IsDigit(c) || unicode.IsLower(before) && unicode.IsUpper(c) {
					turns++
				}
			}
		}
	}
	return length >= 12 && turns >= 4 && turns*6 >= length
}
