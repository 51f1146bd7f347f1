package clone

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

const maxAddress = 2000

// transports leaves out git's remote helpers, one of which runs any command.
const transports = "file:git:http:https:ssh"

var scpLike = lazy.Regexp(`^(\w[\w.-]*@)?\w[\w.-]+:[^:]`)

// Address returns a repository's URL or path as a queue keeps it: without credentials, and
// with a relative path taken from dir.
func Address(given, dir string) (string, error) {
	address := strings.TrimSpace(given)
	refuse := func(why string) (string, error) {
		// A query may hold a token.
		shown, _, _ := strings.Cut(given, "?")
		return "", fmt.Errorf("the repository %s %s", plain.Line(mask.Default().String(shown), 200), why)
	}
	scheme, _, isURL := strings.Cut(address, "://")
	switch {
	case address == "" || len(address) > maxAddress || address[0] == '-' || strings.ContainsFunc(address, unicode.IsControl):
		return refuse("is neither a URL nor a path")
	case isURL && !slices.Contains(strings.Split(transports, ":"), scheme), !isURL && !filepath.IsAbs(address) && strings.Contains(address, "::"):
		return refuse("needs a transport that workers do not use; give an https, http, ssh, git or file URL, or a path")
	case isURL:
		parsed, err := url.Parse(address)
		if err != nil || strings.HasPrefix(parsed.Host, "-") || parsed.RawQuery != "" || parsed.Fragment != "" {
			return refuse("is malformed, or has a query; give a plain URL")
		} else if climbs(parsed.Path) {
			return refuse("has .. in its path; write the path out")
		}
		if parsed.User != nil && scheme == "ssh" {
			parsed.User = url.User(parsed.User.Username())
		} else {
			parsed.User = nil
		}
		return parsed.String(), nil
	case scpLike().MatchString(address):
		if climbs(address) {
			return refuse("has .. in its path; write the path out")
		}
		return address, nil
	case filepath.IsAbs(address):
		return filepath.Clean(address), nil
	}
	return filepath.Abs(filepath.Join(dir, address))
}

func climbs(address string) bool {
	return slices.Contains(strings.FieldsFunc(address, func(r rune) bool { return strings.ContainsRune(`/\:`, r) }), "..")
}

// Allowed reports whether an address is one of the patterns, in which * stays within a part of
// the path and ** does not. A closing .git or slash does not count.
func Allowed(address string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := doublestar.Match(bare(pattern), bare(address))
		return matches || bare(pattern) == bare(address)
	})
}

func bare(address string) string {
	address = strings.TrimSuffix(strings.TrimRight(filepath.ToSlash(address), "/"), ".git")
	return strings.TrimRight(strings.TrimPrefix(address, "file://"), "/")
}

var unsafeInName = lazy.Regexp(`^[.-]+|[^\w.-]+`)

// Name is the folder that git would clone an address to. Some tools read a project's name from it.
func Name(address string) string {
	name := path.Base(strings.ReplaceAll(bare(address), ":", "/"))
	name = unsafeInName().ReplaceAllString(name, "_")
	return name[:min(len(name), 80)]
}
