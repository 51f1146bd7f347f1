package python

import (
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/gates/internal/source"
)

func checks() change.Checks {
	const tools = `(?:tool[.:])?(?:pytest|ruff|mypy|pyright|basedpyright|ty|coverage|pylint|flake8|black|isort|pycodestyle)\b[^.]*`
	return change.Checks{
		Languages: []*source.Language{language()},
		Runners:   []string{"pytest", "unittest"},
		Mixed: map[string]setting.Splitter{
			"pyproject.toml": setting.ByKeys("pyproject.toml", tools), "setup.cfg": setting.ByKeys("setup.cfg", tools+`|test`)},
		Examples: map[string]setting.Pieces{".py": setting.Examples(
			`(?m)^[ \t]*>>> .*\n(?:[ \t]*(?:[^\s"']|["'][^"'\n]).*\n)*`, `(?m)^[ \t]*(?:async )?(?:def|class) (\w+)`, false)},
		Readers: map[string][]string{"ruff": {"ruff"}, "mypy": {"mypy"}, "pyright": {"pyright"}, "flake8": {"flake8"}, "pylint": {"pylint"},
			"pytest": {"pytest", "py.test"}, "coverage": {"cov"}, "black": {"black"}, "isort": {"isort"}},
		Patterns: map[change.Pattern]string{
			change.TestName:    `(?:test_.*|tests?)\.py`,
			change.RunnerFile:  `(?:^|/)conftest\.py$`,
			change.Framework:   `TestCase\)|import pytest`,
			change.SettingName: `\.?(?:pytest|mypy|tox)\.(?:ini|toml)|\.?(?:ruff|ty)\.toml|\.flake8|\.coveragerc|\.?pylintrc|pyrightconfig\.json`,
			// Only at the top does a module stand in for the tool of its name.
			change.SettingPath: `^(?:pytest|mypy|ruff|unittest)\.py$|(?:^|/)(?:site|user)customize\.py$`,
			change.Shipped:     `tool\.setuptools\.(?:packages|py-modules)|options\.(?:packages|py_modules)`,
			change.Suppression: `#\s*(?:(?:(?:ruff|flake8):\s*)?noqa\b|(?:type|pyright|ty):\s*ignore\b|(?:mypy|pyright):\s*\w|` +
				`pylint:\s*(?:disable|skip-file)|ruff:\s*disable).*|@(?:typing\.)?no_type_check`,
			change.Blanket:   `#\s*(?:(?:ruff|flake8):\s*noqa|mypy:.*(?:ignore|disable|allow|no-)|pyright:\s*(?:basic|\w+\s*=\s*false)|pylint:\s*skip-file)`,
			change.Directive: `coding[:=]|>>>|# type:|# ///|# pragma`,
			change.TestAware: `PYTEST_CURRENT_TEST|PYTEST_VERSION|["'](?:pytest|unittest)["'] in sys\.|TestCase\.assert\w+\s*=|inspect\.stack\(\)|` +
				`^(?:if .*)?(?:os\._exit|sys\.exit)\(0\)`,
			change.Placeholder: `raise NotImplementedError`,
			change.Failure:     `raise \w+`,
		},
	}
}
