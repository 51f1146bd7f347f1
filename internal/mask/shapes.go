package mask

import (
	"bytes"
	"strings"
)

// A class is a set of bytes.
type class [256]bool

const (
	digits        = "0123456789"
	upper         = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumerics = digits + upper + "abcdefghijklmnopqrstuvwxyz"
	spaces        = " \t\r\n\f"
)

func oneOf(members string) *class {
	var c class
	for i := range len(members) {
		c[members[i]] = true
	}
	return &c
}

func noneOf(others string) *class {
	c := oneOf(others)
	for i := range c {
		c[i] = !c[i]
	}
	return c
}

// end is where the run of members that begins at a place ends.
func (c *class) end(text []byte, at int) int {
	for at < len(text) && c[text[at]] {
		at++
	}
	return at
}

var (
	alphanumeric = oneOf(alphanumerics)
	capitals     = oneOf(upper + digits)
	word         = oneOf(alphanumerics + "_")
	urlSafe      = oneOf(alphanumerics + "_-")
	token        = oneOf(alphanumerics + "_-.~+/=")
	base64       = oneOf(alphanumerics + "+/=")
	keyBlock     = oneOf(alphanumerics + "+/=" + spaces)
	keyTitle     = oneOf(upper + " ")
	userInURL    = noneOf(spaces + `:/@"'`)
	hostInURL    = noneOf(spaces + `/"'`)
	valueInQuery = noneOf(spaces + `&"'`)
)

const keyBlockStart, keyBlockEnd = "-----BEGIN ", "-----END "

var shapes = []finder{
	key("sk-", alphanumeric, 20), key("sk-proj-", urlSafe, 20), key("sk-ant-", urlSafe, 20), key("sk-or-", urlSafe, 20),
	key("sk-svcacct-", urlSafe, 20), key("sk-admin-", urlSafe, 20), key("sk_live_", word, 16), key("rk_live_", word, 16),
	key("ghp_", alphanumeric, 30), key("gho_", alphanumeric, 30), key("ghu_", alphanumeric, 30), key("ghs_", alphanumeric, 30),
	key("ghr_", alphanumeric, 30), key("github_pat_", word, 30), key("glpat-", urlSafe, 20),
	key("xoxa-", urlSafe, 10), key("xoxb-", urlSafe, 10), key("xoxe-", urlSafe, 10), key("xoxp-", urlSafe, 10),
	key("xoxr-", urlSafe, 10), key("xoxs-", urlSafe, 10),
	key("AKIA", capitals, 16), key("ASIA", capitals, 16), key("AIza", urlSafe, 35),
	key("npm_", alphanumeric, 36), key("hf_", alphanumeric, 30), key("pypi-AgE", urlSafe, 30),
	{"eyJ", webToken}, {"Bearer ", bearerToken}, {"://", passwordInURL}, {"password=", passwordInQuery},
	{keyBlockStart, privateKey}, {keyBlockEnd, endOfPrivateKey},
}

// key is a start and a run of at least some length. One that was cut short needs less.
func key(start string, rest *class, length int) finder {
	return finder{start, func(text []byte, at int) (span, int) {
		if continuesWord(text[:at]) {
			return span{}, at
		}
		end := rest.end(text, at+len(start))
		if !isLongEnough(text, at+len(start), end, length) {
			return span{}, end
		} else if start == "sk-" {
			end = urlSafe.end(text, end)
		}
		return span{start: at, end: end}, end
	}}
}

func isLongEnough(text []byte, start, end, length int) bool {
	return end-start >= length || end-start >= shortestSecret && bytes.HasPrefix(text[end:], []byte(ellipsis))
}

func webToken(text []byte, at int) (span, int) {
	if continuesWord(text[:at]) {
		return span{}, at
	}
	header := urlSafe.end(text, at)
	if header-at < 13 || !bytes.HasPrefix(text[header:], []byte(".eyJ")) {
		return span{}, header
	}
	end := urlSafe.end(text, header+1)
	if bytes.HasPrefix(text[end:], []byte(".")) && urlSafe.end(text, end+1) > end+1 {
		end = urlSafe.end(text, end+1)
	} else if !bytes.HasPrefix(text[end:], []byte(ellipsis)) {
		return span{}, header
	}
	return span{start: at, end: end}, end
}

func bearerToken(text []byte, at int) (span, int) {
	start := at + len("Bearer ")
	if end := token.end(text, start); !continuesWord(text[:at]) && isLongEnough(text, start, end, 20) {
		return span{start: start, end: end}, at
	}
	return span{}, at
}

func passwordInURL(text []byte, at int) (span, int) {
	colon := userInURL.end(text, at+len("://"))
	if !bytes.HasPrefix(text[colon:], []byte(":")) || bytes.HasPrefix(text[colon:], []byte(":$")) {
		return span{}, at
	}
	rest := text[colon:hostInURL.end(text, colon)]
	end := bytes.LastIndexByte(rest, '@')
	if cut, _, isCut := bytes.Cut(rest, []byte(ellipsis)); end < 0 && isCut && len(bytes.Trim(cut, ":"+digits)) > 0 {
		end = len(cut)
	}
	return span{start: colon + 1, end: colon + end}, at
}

// passwordInQuery also knows the ampersand as JSON escapes it.
func passwordInQuery(text []byte, at int) (span, int) {
	start, before := at+len("password="), text[:at]
	inQuery := at > 0 && strings.IndexByte("?&", before[at-1]) >= 0 || bytes.HasSuffix(before, []byte(`\u0026`))
	if !inQuery || bytes.HasPrefix(text[start:], []byte("$")) {
		return span{}, at
	}
	end := valueInQuery.end(text, start)
	return span{start: start, end: end}, end
}

// privateTitle returns where a title such as "RSA PRIVATE KEY-----" ends, or 0.
func privateTitle(text []byte, at int) int {
	end := keyTitle.end(text, at)
	if !bytes.Contains(text[at:end], []byte("PRIVATE KEY")) || !bytes.HasPrefix(text[end:], []byte("-----")) {
		return 0
	}
	return end + len("-----")
}

func privateKey(text []byte, at int) (span, int) {
	start := privateTitle(text, at+len(keyBlockStart))
	if start == 0 {
		return span{}, at
	}
	end := keyBlock.end(text, start)
	for bytes.HasPrefix(text[end:], []byte(`\n`)) {
		end = keyBlock.end(text, end+2)
	}
	return trimmed(text, start, end), at
}

// endOfPrivateKey is for a key whose start was cut off.
func endOfPrivateKey(text []byte, at int) (span, int) {
	if privateTitle(text, at+len(keyBlockEnd)) == 0 {
		return span{}, at
	}
	start := at
	for start > 0 && keyBlock[text[start-1]] {
		start--
	}
	if body := bytes.TrimSpace(text[start:at]); len(body) < 64 || base64.end(body, 0) < len(body) && !bytes.Contains(body, []byte("\n")) {
		return span{}, at
	}
	return trimmed(text, start, at), at
}

func trimmed(text []byte, start, end int) span {
	body := bytes.TrimLeft(text[start:end], spaces)
	start = end - len(body)
	return span{start: start, end: start + len(bytes.TrimRight(body, spaces))}
}

// continuesWord is false after a colour code or an escape such as \n, though both end in a letter.
func continuesWord(before []byte) bool {
	n := len(before)
	if n == 0 || n > 1 && before[n-2] == '\\' {
		return false
	}
	last := before[n-1]
	if last == 'm' && bytes.HasSuffix(bytes.TrimRight(before[:n-1], "0123456789;"), []byte("[")) {
		return false
	}
	return alphanumeric[last]
}
