"""flow loads this into Python, so that unittest names its tests behind make or another program."""

import importlib.machinery
import importlib.util
import itertools
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def ask_for_names() -> None:
    words = getattr(sys, "orig_argv", [])  # New in Python 3.10, like pairwise.
    if not words or ("-m", "unittest") not in itertools.pairwise(words):
        return
    # The tests, and the programs that they start, see the path that they would without flow.
    given = os.environ.pop("PYTHONPATH", "").split(os.pathsep)
    path = [entry for entry in given if entry != HERE]
    if path:
        os.environ["PYTHONPATH"] = os.pathsep.join(path)
    if "--" not in words:
        sys.argv.append("-v")


def run_shadowed_sitecustomize() -> None:
    later = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else []
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


ask_for_names()
run_shadowed_sitecustomize()
