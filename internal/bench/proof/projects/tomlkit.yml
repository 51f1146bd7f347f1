# The other tools have an environment of their own, so flow finds no coverage.py. The gate leaves out a submodule's tests.
name: python-poetry/tomlkit
tip: d8ed1e3
setup: |
  python3.11 -m venv .venv && .venv/bin/pip -q install pytest pyyaml
  python3.11 -m venv ../tomlkit.tools && ../tomlkit.tools/bin/pip -q install pytest pyyaml coverage diff-cover mutmut
gate: .venv/bin/python -m pytest -q --ignore tests/test_toml_tests.py tests
sources: ["tomlkit/*.py"]
tests: ["tests/*.py"]
commits: 10
reference: |
  PATH=$PWD/../tomlkit.tools/bin:$PATH
  coverage run --source tomlkit -m pytest -q --ignore tests/test_toml_tests.py tests; status=$?
  coverage xml && diff-cover coverage.xml --compare-branch "$BASE" --format "json:$COVERAGE"; exit $status
mutants: 5
rival: ../tomlkit.tools/bin/python "$PROJECTS/run_mutmut.py" tomlkit --ignore=tests/test_toml_tests.py tests
