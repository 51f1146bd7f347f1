# The patches are chosen as in django.yml. The bases are those that the agent had.
name: sympy/sympy
tip: "110997fe18"
setup: python3.9 -m venv .venv && .venv/bin/pip -q install mpmath==1.3.0 'pytest<7' antlr4-python3-runtime==4.7.2
gate: .venv/bin/python -m pytest -q -W ignore
select: .venv/bin/python -m pytest -q -W ignore {files}
patches_in: vorflux/evaluation/verified/20250519_vorflux_opus46-code_gpt55h-review/patches
traces_in: vorflux/evaluation/verified/20250519_vorflux_opus46-code_gpt55h-review/trajs
patches:
  - {id: sympy__sympy-13798, base: "7121bdf1fa", tests: sympy/printing/tests/test_latex.py}
  - {id: sympy__sympy-13877, base: "1659712001", resolved: true, tests: sympy/matrices/tests/test_matrices.py}
  - {id: sympy__sympy-15875, base: "b506169ad7", tests: sympy/core/tests/test_arit.py sympy/core/tests/test_assumptions.py}
  - {id: sympy__sympy-15976, base: "7014418535", resolved: true, tests: sympy/printing/tests/test_mathml.py}
  - {id: sympy__sympy-18199, base: "ba80d1e493", tests: sympy/ntheory/tests/test_residue.py}
  - {id: sympy__sympy-18211, base: "b4f1aa3540", resolved: true, tests: sympy/core/tests/test_relational.py}
  - {id: sympy__sympy-18763, base: "70381f282f", tests: sympy/printing/tests/test_latex.py sympy/printing/tests/test_precedence.py}
  - {id: sympy__sympy-19346, base: "94fb720696", resolved: true, tests: sympy/printing/tests/test_repr.py}
  - {id: sympy__sympy-20428, base: "c0e8516040", tests: sympy/polys/tests/test_densearith.py sympy/polys/domains/tests/test_domains.py}
  - {id: sympy__sympy-20590, base: "cffd4e0f86", resolved: true, tests: sympy/core/tests/test_basic.py}
  - {id: sympy__sympy-21596, base: "110997fe18", tests: sympy/sets/tests/test_fancysets.py}
  - {id: sympy__sympy-21612, base: "b4777fdcef", resolved: true, tests: sympy/parsing/tests/test_latex.py}
