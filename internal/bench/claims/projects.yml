# Each project's folder is a clone of it. `skip` has the messages that were read while the reader of claims was written.
- folder: sympy
  prefix: sympy__sympy-
  skip: [11618, 13551, 13798, 13852, 16597, 16886, 18763, 20438, 21596]
  setup: python3.9 -m venv ../sympy.venv && ../sympy.venv/bin/pip -q install mpmath==1.3.0 'pytest<7' antlr4-python3-runtime==4.7.2
  gate: python -m pytest -q -W ignore -p no:cacheprovider
- folder: sphinx
  prefix: sphinx-doc__sphinx-
  skip: [7462, 8475, 9229]
  online: [test_build_linkcheck.py, test_build.py, test_build_html.py, test_build_latex.py]
  setup: >
    python3.9 -m venv ../sphinx.venv && ../sphinx.venv/bin/pip -q install 'pytest<7' 'setuptools<70' docutils==0.16 'jinja2<3' 'markupsafe<2.1'
    'pygments<2.12' 'alabaster<0.7.13' babel imagesize snowballstemmer requests packaging html5lib sphinxcontrib-applehelp==1.0.2
    sphinxcontrib-devhelp==1.0.2 sphinxcontrib-htmlhelp==2.0.0 sphinxcontrib-jsmath sphinxcontrib-qthelp==1.0.3 sphinxcontrib-serializinghtml==1.1.5
  gate: python -m pytest -q -p no:cacheprovider
- folder: pytest
  prefix: pytest-dev__pytest-
  skip: [7205]
  # pytest's build writes its version to an ignored file.
  setup: >
    python3.9 -m venv ../pytest.venv && ../pytest.venv/bin/pip -q install 'setuptools<70' 'attrs<22' pluggy==0.13.1 py six atomicwrites more-itertools
    packaging wcwidth iniconfig toml tomli exceptiongroup importlib-metadata 'hypothesis<5' xmlschema mock &&
    printf 'version = "7.0.0"\nversion_tuple = (7, 0, 0)\n' > src/_pytest/_version.py
  gate: PYTHONPATH=$PWD/src python -m pytest -q
