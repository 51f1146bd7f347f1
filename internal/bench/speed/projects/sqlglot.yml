# At the tag v26.0.0, with Python 3.12:
#   python3 -m venv .venv
#   .venv/bin/pip install -e . duckdb==1.1.3 pandas==2.2.3 python-dateutil pytz typing_extensions pytest pytest-cov pytest-testmon
# The gate has the tests of `make test`. Those of `make unit` are enough to screen with.
name: tobymao/sqlglot
gate: .venv/bin/pytest
sources: ["sqlglot/**/*.py"]
tests: [sqlglot/_version.py]
cover: SKIP_INTEGRATION=1 COVERAGE_CORE=sysmon .venv/bin/pytest -q --cov=sqlglot --cov-report="lcov:$COVERAGE"
compile: .venv/bin/python -m py_compile "$FILE"
# The module's own tests go first, to save time. A mutant that they pass gets the whole suite.
screen: |
  ulimit -v 8000000; ulimit -t 200; export SKIP_INTEGRATION=1
  case $FILE in
    sqlglot/optimizer/*) own=tests/test_optimizer.py ;;
    *) own=$(dirname "tests/${FILE#sqlglot/}")/test_$(basename "$FILE") ;;
  esac
  if [ -f "$own" ]; then .venv/bin/pytest -qx "$own" && .venv/bin/pytest -qx; else .venv/bin/pytest -qx; fi
hangs: [MemoryError, BrokenProcessPool]
prepare: TESTMON_DATAFILE="$TMPDIR/testmon" .venv/bin/pytest -q --testmon
forget: [.pytest_cache]
rival:
  name: pytest-testmon
  run: TESTMON_DATAFILE="$TMPDIR/testmon" .venv/bin/pytest --testmon -x
rehearse: true
function:
  file: sqlglot/time.py
  text: "\n\ndef double(n: int) -> int:\n    return n * 2\n"
test:
  file: tests/test_time.py
  text: "\n    def test_double(self):\n        from sqlglot.time import double\n\n        self.assertEqual(double(2), 4)\n"
