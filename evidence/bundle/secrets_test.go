package bundle

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

const secret = "correct-horse-battery"

func privatePEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(testKey))}))
}

func TestNoSecretReachesABundle(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", secret)
	noise := make([]byte, 20_000)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	repo := newRepo(t)
	repo.Write(testkit.Files{"old key.pem": privatePEM(), "large.bin": string(noise), "context.txt": secret + "\nold\n"})
	repo.Commit()
	repo.Sh("rm 'old key.pem'")
	repo.Write(testkit.Files{
		"added.txt": "token = " + secret + "\n", "context.txt": secret + "\nnew\n", "small.bin": "\x00" + secret, "clean.bin": "\x00clean",
		"large.bin": string(noise[:9000]) + strings.Repeat("\x00", 120) + secret + string(noise[9000:]), "clean.txt": "clean\n",
	})
	path := judgeAndPack(t, repo, "b.tgz")
	members := unpack(path)
	for name, content := range members {
		if bytes.Contains(content, []byte(secret)) || bytes.Contains(content, []byte(strings.Split(privatePEM(), "\n")[1])) {
			t.Errorf("%s holds a secret", name)
		}
	}
	_, said, _ := unseal(members[envelopeName])
	if want := []string{"added.txt", "context.txt", "large.bin", "old key.pem", "small.bin"}; !slices.Equal(said.Predicate.Masked, want) {
		t.Errorf("masked %q, want %q", said.Predicate.Masked, want)
	}
	diff := string(members[diffName])
	if strings.Count(diff, "GIT binary patch") != 1 || !strings.Contains(diff, "+token = [masked]\n") || !strings.Contains(diff, "+clean\n") || !verify(t, path).Intact {
		t.Errorf("the diff is:\n%s", diff)
	}
}

func TestASecretThatWasUnknownWhenRecordedIsRefused(t *testing.T) {
	repo := newRepo(t)
	repo.Write(testkit.Files{"flow.yml": "gates:\n  - run: cat .env\n", ".gitignore": ".env\n", ".env": secret + "\n" + strings.Repeat("filler\n", 1000)})
	repo.Commit()
	workspace, dir := repo.Open(), t.TempDir()
	must(gates.Judge(t.Context(), workspace, gates.Request{}))
	t.Setenv("DEPLOY_TOKEN", secret)
	_, err := Write(t.Context(), filepath.Join(dir, "b.tgz"), workspace.Store, "", Options{Key: testKey})
	if !strings.Contains(fmt.Sprint(err), ".log would hold the value of a secret") || len(must(os.ReadDir(dir))) > 0 {
		t.Errorf("got %v", err)
	}
}

func TestOwnKeyIsMadeOnceAndStaysOutOfTheTree(t *testing.T) {
	repo := newRepo(t)
	home := filepath.Join(repo.Dir, ".flow")
	t.Setenv("FLOW_HOME", home)
	t.Setenv(keyVariable, "")
	prints := make([]string, 8)
	var group sync.WaitGroup
	for i := range prints {
		group.Go(func() { prints[i] = Fingerprint(must(SigningKey(""))) })
	}
	group.Wait()
	if mode := must(os.Stat(filepath.Join(home, "signing-key.pem"))).Mode(); len(slices.Compact(prints)) != 1 || mode != 0o600 || repo.Sh("git status --porcelain") != "" {
		t.Errorf("keys %v, mode %v", prints, mode)
	}
}

func TestKeysAsPeopleGiveThem(t *testing.T) {
	text := privatePEM()
	file := writeTemp(t, "key.pem", []byte("\ufeff"+strings.ReplaceAll(text, "\n", " \r\n")))
	for _, value := range []string{text, strings.ReplaceAll(text, "\n", `\n`), file} {
		if t.Setenv(keyVariable, value); !must(SigningKey("")).Equal(testKey) {
			t.Errorf("another key from %q", value)
		}
	}
	public := writeTemp(t, "key.pub", PublicPEM(testKey))
	for _, given := range []string{file, public, strings.ToUpper(Fingerprint(testKey))} {
		if must(Signer(given)) != Fingerprint(testKey) {
			t.Errorf("another signer from %q", given)
		}
	}
	if _, err := SigningKey(public); !strings.Contains(fmt.Sprint(err), "is a public key") {
		t.Errorf("got %v", err)
	}
	t.Setenv(keyVariable, secret)
	if _, err := SigningKey(""); err == nil || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v", err)
	}
}
