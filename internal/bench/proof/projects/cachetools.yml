# The other tools have an environment of their own, so flow finds no coverage.py.
name: tkem/cachetools
tip: "28d4506"
setup: python3.11 -m venv ../cachetools.tools && ../cachetools.tools/bin/pip -q install coverage diff-cover
gate: PYTHONPATH=src python3.11 -m unittest discover
sources: ["src/*.py"]
commits: 23
reference: |
  PATH=$PWD/../cachetools.tools/bin:$PATH
  PYTHONPATH=src coverage run --source src -m unittest discover; status=$?
  coverage xml && diff-cover coverage.xml --compare-branch "$BASE" --format "json:$COVERAGE"; exit $status
