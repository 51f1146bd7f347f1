name: pallets/click
tip: 2c8cd3ac
setup: |
  python3.11 -m venv .venv && .venv/bin/pip -q install -e . 'pytest<9'
  python3.12 -m venv .venv312 && .venv312/bin/pip -q install -e . 'pytest<9'
sources: ["src/*.py"]
tests: ["tests/*.py"]
cost:
  Python 3.11: .venv/bin/pytest -q
  Python 3.12: .venv312/bin/pytest -q
