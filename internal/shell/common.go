package shell

// Lists that more than one reader needs.
const (
	Shells     Words = "sh bash zsh dash"
	WatchFlags Words = "--watch --watchAll --watch-all --looponfail --continuous"
	FixFlags   Words = "--fix -fix --fix-only --write --apply --apply-unsafe --in-place " +
		"--updateSnapshot --update-snapshots --test-update-snapshots --snapshot-update"
	// CheckFlags make a formatter report in place of writing.
	CheckFlags Words = "--check --check-only --diff -diff --dry-run"
)

// Common are the tools that belong to no supported ecosystem.
var Common = Tools{
	{Programs: "env", Valued: "-u", Does: Wraps},
	{Programs: "time exec nohup xvfb-run", Does: Wraps},
	{Programs: "command", Without: "-v -V", Does: Wraps},
	{Programs: "nice xargs", Valued: "-n -I -P", Does: Wraps},
	{Programs: "timeout", Valued: "-s -k", Does: Wraps},
	{Programs: "sudo", Valued: "-u -g", Does: Wraps | ReachesOut},
	{Programs: "bundle flow", Verbs: "exec", Does: Wraps},
	{Programs: ": cd command echo exit export false popd printf pushd pwd set true", Does: Builtin | Trivial},
	{Programs: ". [ break continue eval exec read return shift source test trap type ulimit umask unset wait", Does: Builtin},
	{Programs: "mkdir which sleep", Does: Trivial},
	{Programs: "make just task rake sbt", Does: RunsScripts},

	{Programs: "rspec phpunit", Does: Test | Spoken},
	{Programs: "bats pest prove", Does: Test},
	{Programs: "flow", Verbs: "verify", Does: Test},
	{Programs: "dotnet", Verbs: "test", Does: Test | Compiles | Spoken},
	{Programs: "swift", Verbs: "test", Does: Test | Spoken},
	{Programs: "zig mix dart flutter bazel rails composer meson stack cabal", Verbs: "test", Does: Test},
	{Programs: "zig", Verbs: "build", With: "test", Does: Test},
	{Programs: "dotnet", Verbs: "build", Does: Build | Spoken},
	{Programs: "rubocop shellcheck markdownlint pre-commit", Does: Lint | Spoken},

	{With: WatchFlags, Without: "--watchAll=false --watch=false --no-watch", Does: Watches},
	{Programs: "watch watchexec entr", Does: Watches},
	{Programs: "curl wget apt apt-get brew pre-commit prek", Does: Installs},
	{Programs: "gem bundle composer", Verbs: InstallVerbs, Does: Installs},
	{Programs: "docker docker-compose podman kubectl terraform ssh scp gh aws gcloud dropdb codecov coveralls pkill killall", Does: ReachesOut},
	{Programs: "git", Verbs: "push tag commit checkout reset clean stash add restore pull fetch clone submodule", Does: ReachesOut},
	{With: FixFlags, Does: Rewrites},
	{Programs: "sed", With: "-i", Does: Rewrites},
	{Programs: "shfmt", With: "-w -lw", Does: Rewrites},
	{Programs: "dprint", Verbs: "fmt", Without: CheckFlags, Does: Rewrites},
}

// InstallVerbs are the subcommands with which package managers download.
const InstallVerbs Words = "install i ci add sync update upgrade dlx lock pip tool component toolchain"
