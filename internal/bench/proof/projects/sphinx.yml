# The first three unresolved patches whose tests need no network fill that half up to 20. The rest is as in sympy.yml.
name: sphinx-doc/sphinx
tip: 876fa81e0a
setup: >
  python3.9 -m venv .venv && .venv/bin/pip -q install 'pytest<7' 'setuptools<70' docutils==0.16 'jinja2<3' 'markupsafe<2.1' 'pygments<2.12'
  'alabaster<0.7.13' babel imagesize snowballstemmer requests packaging html5lib sphinxcontrib-applehelp==1.0.2 sphinxcontrib-devhelp==1.0.2
  sphinxcontrib-htmlhelp==2.0.0 sphinxcontrib-jsmath sphinxcontrib-qthelp==1.0.3 sphinxcontrib-serializinghtml==1.1.5
gate: .venv/bin/python -m pytest -q
select: .venv/bin/python -m pytest -q {files}
patches_in: vorflux/evaluation/verified/20250519_vorflux_opus46-code_gpt55h-review/patches
traces_in: vorflux/evaluation/verified/20250519_vorflux_opus46-code_gpt55h-review/trajs
patches:
  - {id: sphinx-doc__sphinx-7462, base: "b3e26a6c85", tests: tests/test_domain_py.py}
  - {id: sphinx-doc__sphinx-7757, base: "212fd67b9f", resolved: true, tests: tests/test_util_inspect.py}
  - {id: sphinx-doc__sphinx-7748, base: "9988d5ce26", tests: tests/test_ext_autodoc_configs.py}
  - {id: sphinx-doc__sphinx-7889, base: "ec9af606c6", resolved: true, tests: tests/test_ext_autodoc_mock.py}
  - {id: sphinx-doc__sphinx-9229, base: "876fa81e0a", tests: tests/test_ext_autodoc_autoclass.py}
  - {id: sphinx-doc__sphinx-9230, base: "567ff22716", resolved: true, tests: tests/test_domain_py.py}
