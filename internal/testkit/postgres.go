package testkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// nobody runs the server when the tests run as root, which Postgres refuses.
const nobody = 65534

// A PostgresServer is a real server on a loopback port, removed when its test ends.
type PostgresServer struct {
	// URL reaches the database "postgres" as a superuser, with Password.
	URL, Password string

	t         testing.TB
	bin, dir  string
	port      int
	databases atomic.Int64
}

// Postgres starts a server of the test's own. Starting takes a second or so: share one among
// subtests, and give each a NewDatabase.
func Postgres(t testing.TB) *PostgresServer {
	t.Helper()
	s := &PostgresServer{t: t, bin: postgresBin(), Password: "throwaway-secret"}
	if s.bin == "" {
		Missing(t, "a Postgres server (initdb and pg_ctl)")
	}
	var err error
	// The parent of t.TempDir is closed to the unprivileged user.
	s.dir, err = os.MkdirTemp("", "flow-postgres-")
	check(t, err)
	t.Cleanup(func() {
		_ = s.control("-m", "immediate", "stop")
		_ = os.RemoveAll(s.dir)
	})
	passwordFile := filepath.Join(s.dir, "password")
	check(t, os.WriteFile(passwordFile, []byte(s.Password), 0o644))
	if serverUser() != nil {
		check(t, os.Chown(s.dir, nobody, nobody))
	}
	check(t, s.run("initdb", "-D", "data", "-U", "postgres", "-A", "password", "--pwfile", passwordFile, "-E", "UTF8", "--no-locale", "--no-sync"))
	// Another process may take the port between the choice and the start.
	for range 3 {
		s.port = s.freePort()
		if err = s.start(); err == nil {
			break
		}
	}
	check(t, err)
	s.URL = s.url("postgres")
	return s
}

// NewDatabase creates an empty database and returns its URL.
func (s *PostgresServer) NewDatabase() string {
	s.t.Helper()
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	s.Exec(s.URL, "CREATE DATABASE "+name)
	return s.url(name)
}

// Exec runs statements in the database at url.
func (s *PostgresServer) Exec(url, sql string) {
	s.t.Helper()
	conn, err := pgconn.Connect(s.t.Context(), url)
	check(s.t, err)
	defer conn.Close(s.t.Context())
	check(s.t, conn.Exec(s.t.Context(), sql).Close())
}

// Stop shuts the server down and cuts its connections. The data stays.
func (s *PostgresServer) Stop() {
	s.t.Helper()
	check(s.t, s.control("-m", "fast", "stop"))
}

// Start brings a stopped server back at the same URL.
func (s *PostgresServer) Start() {
	s.t.Helper()
	check(s.t, s.start())
}

func (s *PostgresServer) start() error {
	err := s.control("-l", "log", "-o", fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c timezone=UTC "+
		"-c fsync=off -c full_page_writes=off -c shared_buffers=32MB -c max_connections=200", s.port), "start")
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return fmt.Errorf("%w\n%s", err, log)
	}
	return nil
}

func (s *PostgresServer) url(database string) string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/%s?sslmode=disable", s.Password, s.port, database)
}

func (s *PostgresServer) control(args ...string) error {
	return s.run("pg_ctl", append([]string{"-D", "data", "-w", "-t", "120"}, args...)...)
}

func (s *PostgresServer) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, serverUser()
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "PG") }), "LC_ALL=C")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

func (s *PostgresServer) freePort() int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(s.t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func postgresBin() string {
	var candidates []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		candidates = append(candidates, filepath.Dir(initdb))
	}
	if out, err := exec.Command("pg_config", "--bindir").Output(); err == nil {
		candidates = append(candidates, strings.TrimSpace(string(out)))
	}
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	slices.Reverse(installed)
	for _, dir := range append(candidates, installed...) {
		if _, err := exec.LookPath(filepath.Join(dir, "pg_ctl")); err == nil {
			return dir
		}
	}
	return ""
}
