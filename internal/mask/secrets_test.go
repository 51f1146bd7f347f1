package mask

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNamesAreReadAsWords(t *testing.T) {
	const secret = "API_KEYS JWT_SECRETKEY GITHUB_TOKEN2 DB_PASSWORD1 APP_SECRETS secretKey AWS_ACCESSKEY SSH_PRIVATEKEY MYSQL_PWD " +
		"myAPIKey apiKEYs db.password api-key DbPassWord npm_config__authToken SECRET_KEY_BASE DBPASS GH_PAT GCP_CREDS SMTP_PW " +
		"STRIPEKEY PGPASSWORD"
	const harmless = "PWD OLDPWD KEYBOARD MONKEY MONKEYS TOKENIZERS_PARALLELISM PATH GIT_AUTHOR_EMAIL SSH_AUTH_SOCK XAUTHORITY " +
		"SSH_ASKPASS PROXY_BYPASS SECRETARY npm_package_keywords GIT_CONFIG_KEY_0 AUTH_PROVIDER COOKIE_DOMAIN PASSENGER_ENV " +
		"KEY_FILE keyFile _ 1"
	for name := range strings.FieldsSeq(secret + " " + harmless) {
		if got, want := SecretName(name), strings.Contains(" "+secret+" ", " "+name+" "); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func project(t *testing.T, files map[string]string) *Project {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p := Open(root, root)
	t.Cleanup(p.Close)
	return p
}

func TestEnvFilesAsPeopleWriteThem(t *testing.T) {
	for content, values := range map[string][]string{
		"API_KEY=made-up-value": {"made-up-value"},
		"\ufeffexport API_KEY = 'made up #value' # note\r\nA=1\r\n":                 {"made up #value"},
		"\xff\xfeK\x00E\x00Y\x00=\x00m\x00a\x00d\x00e\x00-\x00u\x00p\x00-\x001\x00": {"made-up-1"},
		"# caf\xe9\nnot an entry\n=\nTOKEN=made-up-value # note":                    {"made-up-value"},
		"TOKEN=made-up-one#and-more":                                                {"made-up-one#and-more", "made-up-one"},
		"TOKEN: made-up-value\n# OLD_TOKEN=made-up-before":                          {"made-up-value", "made-up-before"},
		`SECRET="made\"up\\value\nsecond-line"`:                                     {`made"up\value`, "second-line"},
		"SECRET=\"first-line\nsecond-line\"\nPASS=`third-line`":                     {"first-line", "second-line", "third-line"},
		"SECRET=\"never-closed\nPASS='made-up-value'\nB=\"x\"":                      {"never-closed", "made-up-value"},
		"A=made\nSECRET=${A}-up-${UNSET_HERE:-value}\nPASS=made$up$value":           {"made-up-value", "made$up$value"},
		"DATABASE_URL=postgres://app:made%40up-word@db/x":                           {"made@up-word", "made%40up-word"},
		"HOOK=https://example.invalid/services/x7Kq2mP9vL4zR8tW":                    {"x7Kq2mP9vL4zR8tW"},
		"A=9f86d081884c7d659a2feaa0c55ad015\nB=/q3Zr8+Lw0xYt5Vb/N2mK7==\nC=x7$Kp2!mQ9vL4&z": {
			"9f86d081884c7d659a2feaa0c55ad015", "/q3Zr8+Lw0xYt5Vb/N2mK7==", "x7$Kp2!mQ9vL4&z"},
	} {
		masker := project(t, map[string]string{".env": content}).Masker()
		for _, value := range values {
			if got := masker.String("<" + value + ">"); got != "<[masked]>" {
				t.Errorf("with %q: got %q", content, got)
			}
		}
	}
}

func TestHarmlessSettingsStayReadable(t *testing.T) {
	for _, entry := range strings.Fields(`PORT=3000 NODE_ENV=development MODEL=claude-sonnet-4-5-20250929 BUCKET=my-app-production-2024
		APP=MyCompanyOrderService NEXTAUTH_URL=http://localhost:3000/api/v1 TLS_KEY=./certs/server.key SSH_KEY=~/.ssh/id_ed25519
		GOOGLE_APPLICATION_CREDENTIALS=config/account.json DB_PASSWORD=/run/secrets/db TOKEN=${OTHER_TOKEN} AUTH_PROVIDER=credentials
		SINCE=2024-01-02T03:04:05Z TOKEN_TTL=86400000 HOST=ec2-3-14-15-92.us-east-2.example.invalid`) {
		if got := project(t, map[string]string{".env": entry}).Masker().String(entry); got != entry {
			t.Errorf("%s became %s", entry, got)
		}
	}
	const defaults = "DB=postgres://postgres:postgres@db/x\nDB_PASSWORD=password\nAPP_PASS=storefront\nAPP_USER=storefront"
	if got := project(t, map[string]string{".env": defaults}).Masker().String("postgres password storefront"); strings.Contains(got, Marker) {
		t.Errorf("got %s", got)
	}
}

func TestWhichFilesAreRead(t *testing.T) {
	isRead := map[string]bool{
		".env": true, ".env.local": true, ".envrc": true, "apps/web/.env.test.local": true, "deploy/prod.env": true,
		".env.example": false, ".env.local.sample": false, "example.env": false, "jest.env.js": false,
		"node_modules/x/.env": false, "tools/lib/.env": false,
	}
	files := map[string]string{"tools/pyvenv.cfg": ""}
	for name := range isRead {
		files[name] = "TOKEN=in(" + name + ")"
	}
	masker := project(t, files).Masker()
	for name, want := range isRead {
		if got := masker.String("in("+name+")") == Marker; got != want {
			t.Errorf("%s: read is %v", name, got)
		}
	}
}

func TestProjectsKeepTheirOwnSecrets(t *testing.T) {
	a, b := project(t, map[string]string{".env": "TOKEN=made-up-for-a"}), project(t, map[string]string{".env": "TOKEN=made-up-for-b"})
	check := func(masker *Masker, want string) {
		t.Helper()
		if got := masker.String("made-up-for-a made-up-for-b made-up-later"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	check(a.Masker(), "[masked] made-up-for-b made-up-later")
	check(Default(), "[masked] [masked] made-up-later")
	if err := os.WriteFile(filepath.Join(b.root, ".env"), []byte("TOKEN=made-up-later"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.Changed(List{})
	a.Close()
	check(Default(), "made-up-for-a [masked] [masked]")
}

func TestTaggedTextIsRestored(t *testing.T) {
	const text = "test_password_reset and test_passport_reset"
	masker := New([]string{"A_PASS=password", "B_PASS=passport"})
	kept := masker.Tagged().String(text)
	if strings.Contains(kept, "pass") || masker.Restore(kept) != text {
		t.Errorf("%q gives %q", kept, masker.Restore(kept))
	}
	if got := New([]string{"B_PASS=passport"}).Restore(kept); got != "test_[masked]_reset and test_passport_reset" {
		t.Errorf("without one variable: %q", got)
	}
	exists := func(word string) bool { return word == "test_passport_reset" }
	if got := masker.Guess("test_[masked]_reset. [masked]", exists); got != "test_passport_reset. [masked]" {
		t.Errorf("guessed %q", got)
	}
	if got := masker.Guess("test_[masked]_reset", func(string) bool { return true }); got != "test_[masked]_reset" {
		t.Errorf("guessed %q, though two words fit", got)
	}
}

func TestALargeProjectIsSearchedOnceForEachStamp(t *testing.T) {
	files := map[string]string{"app/.env": "TOKEN=made-up-first"}
	for i := range widestFolder + 1 {
		files[fmt.Sprint("data/", i)] = ""
	}
	first, file := project(t, files), filepath.Join(t.TempDir(), "list")
	first.Close()
	for _, c := range [][2]string{{"1", "[masked] made-up-later"}, {"1", "[masked] made-up-later"}, {"2", "[masked] [masked]"}} {
		p := Open(first.root, first.root)
		p.Changed(List{file, c[0]})
		if got := p.Masker().String("made-up-first made-up-later"); got != c[1] {
			t.Errorf("stamp %s: got %q", c[0], got)
		}
		p.Close()
		if err := os.WriteFile(filepath.Join(first.root, ".env"), []byte("TOKEN=made-up-later"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
