"""flow loads this into each Python that a gate starts, to learn which changed statements it runs."""

import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def start() -> None:
    import flow_notes

    if hasattr(sys, "monitoring"):
        from flow_monitor import install
    else:
        from flow_marks import install
    install()
    flow_notes.follow_tests()
    sys.addaudithook(flow_notes.audit)


def run_shadowed_sitecustomize(later: "list[str]") -> None:
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


LATER = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else []
# A flow that runs under flow must not take this one's modules for its own.
if hasattr(sys, "addaudithook") and HERE in sys.path and "flow_notes" not in sys.modules:
    start()
sys.path[:] = [entry for entry in sys.path if entry != HERE]
run_shadowed_sitecustomize([entry for entry in LATER if entry != HERE])
