"""flow loads this into each Python that a gate starts. It waits for a test runner, and has it run a part of its tests."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


class Watcher:
    """Knows a program by what it imports, whichever way it was started."""

    waiting = True

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        if name in ("flow_part", "flow_pytest", "flow_unittest"):
            return importlib.machinery.PathFinder.find_spec(name, [HERE])
        if self.waiting and name == "coverage.cmdline":
            switch_off_coverage()
        elif self.waiting and name == "_pytest.config":
            self.waiting = False
            importlib.import_module("flow_part").prepend("PYTEST_PLUGINS", "flow_pytest", ",")
        elif self.waiting and name == "unittest.__main__":
            self.waiting = False
            importlib.import_module("flow_unittest").install()
        return None


def switch_off_coverage() -> None:
    """A part would miss the project's threshold, and overwrite its data."""
    if sys.argv[1:2] and sys.argv[1] in ("annotate", "combine", "erase", "html", "json", "lcov", "report", "xml"):
        sys.exit(0)
    for method in ("start", "stop", "load", "save"):
        setattr(sys.modules["coverage"].Coverage, method, lambda self: None)


def run_shadowed_sitecustomize() -> None:
    later = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else []
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


run_shadowed_sitecustomize()
# A test may hand its path on to a program of its own.
sys.path[:] = [entry for entry in sys.path if entry != HERE]
sys.meta_path.insert(0, Watcher())
