package bundle

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/statedir"
	"github.com/flow/flow/internal/textfile"
)

const (
	keyVariable       = "FLOW_SIGNING_KEY"
	fingerprintPrefix = "sha256:"
	maxKeyFile        = 64 << 10
)

// Fingerprint names a signer: the SHA-256 of the public key's 32 bytes.
func Fingerprint(key ed25519.PrivateKey) string { return fingerprint(publicOf(key)) }

func fingerprint(key ed25519.PublicKey) string {
	return fmt.Sprintf("%s%x", fingerprintPrefix, sha256.Sum256(key))
}

// PublicPEM is the public half of a signing key, as verifiers take it.
func PublicPEM(key ed25519.PrivateKey) []byte {
	// This cannot fail for an ed25519 key.
	der, _ := x509.MarshalPKIXPublicKey(key.Public())
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
}

func publicOf(key ed25519.PrivateKey) ed25519.PublicKey {
	return ed25519.PublicKey(key[ed25519.SeedSize:])
}

// SigningKey returns the key in a PEM file. With no path it takes $FLOW_SIGNING_KEY, which holds a
// key or the path of one, and failing that the user's own key, which is made on first use.
func SigningKey(path string) (_ ed25519.PrivateKey, err error) {
	name, text := keyVariable, os.Getenv(keyVariable)
	if path != "" || !strings.Contains(text, "-----BEGIN") {
		if name = cmp.Or(path, strings.TrimSpace(text)); name == "" {
			if name, err = ownKeyFile(); err != nil {
				return nil, err
			}
		}
		fromVariable := path == "" && strings.TrimSpace(text) != ""
		if text, err = textfile.Read(name, maxKeyFile); err != nil && fromVariable {
			// The value may be a key in another form, so it is not repeated.
			return nil, fmt.Errorf("%s is neither a PEM key nor the path of one that can be read", keyVariable)
		} else if err != nil {
			return nil, err
		}
	}
	private, _, err := parseKey(name, text)
	if err == nil && private == nil {
		err = fmt.Errorf("%s is a public key; signing takes the private one", name)
	}
	return private, err
}

// ownKeyFile links a complete file into place, so that two first uses agree on one key.
func ownKeyFile() (string, error) {
	dir, err := statedir.Path()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "signing-key.pem")
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	_, key, _ := ed25519.GenerateKey(nil)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err = cmp.Or(err, os.MkdirAll(dir, 0o700), ignoreKey(dir)); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "signing-key.*")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	if err := cmp.Or(pem.Encode(file, &pem.Block{Type: "PRIVATE KEY", Bytes: der}), file.Sync(), file.Close()); err != nil {
		return "", err
	}
	if err := os.Link(file.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		// Some file systems have no links.
		return path, os.Rename(file.Name(), path)
	}
	return path, nil
}

// ignoreKey keeps the key out of commits and snapshots where FLOW_HOME lies in a work tree.
func ignoreKey(dir string) error {
	file, err := os.OpenFile(filepath.Join(dir, ".gitignore"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n/signing-key.*\n/.gitignore\n")
	return cmp.Or(err, file.Close())
}

// Signer returns the fingerprint that a person means: one given as such, or that of the key in a PEM file.
func Signer(fingerprintOrPath string) (string, error) {
	if given := strings.ToLower(strings.TrimSpace(fingerprintOrPath)); strings.HasPrefix(given, fingerprintPrefix) {
		if !isHex(strings.TrimPrefix(given, fingerprintPrefix), 64) {
			return "", fmt.Errorf("%s is not a whole fingerprint; `flow bundle key --json` prints one", given)
		}
		return given, nil
	}
	text, err := textfile.Read(fingerprintOrPath, maxKeyFile)
	if err != nil {
		return "", err
	}
	_, public, err := parseKey(fingerprintOrPath, text)
	if err != nil {
		return "", err
	}
	return fingerprint(public), nil
}

// parseKey returns no private key for a public one.
func parseKey(name, text string) (ed25519.PrivateKey, ed25519.PublicKey, error) {
	// CI settings often hold a key on one line, or indented.
	lines := lists.Map(strings.Split(strings.ReplaceAll(text, `\n`, "\n"), "\n"), strings.TrimSpace)
	if block, _ := pem.Decode([]byte(strings.Join(lines, "\n"))); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if private, ok := parsed.(ed25519.PrivateKey); ok {
			return private, publicOf(private), nil
		}
		parsed, _ = x509.ParsePKIXPublicKey(block.Bytes)
		if public, ok := parsed.(ed25519.PublicKey); ok {
			return nil, public, nil
		}
	}
	return nil, nil, fmt.Errorf("%s is not an unencrypted ed25519 key in PEM (PKCS #8 or PKIX); `openssl genpkey -algorithm ed25519` makes one", name)
}

func isHex(text string, lengths ...int) bool {
	return slices.Contains(lengths, len(text)) && strings.Trim(text, "0123456789abcdef") == ""
}
