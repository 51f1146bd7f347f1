"""Make imports that would reach the original work tree reach the scratch copy instead.

An editable install names the original folder, in a .pth file or in a finder of its own.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType

ORIGINAL = os.environ.get("FLOW_SCRATCH_ORIGINAL", "")
COPY = os.environ.get("FLOW_SCRATCH_COPY", "")
HERE = os.path.dirname(os.path.abspath(__file__))


def redirect(path: str) -> str:
    real = os.path.realpath(path) + os.sep
    installed = "-packages" + os.sep in real or real.startswith(os.path.realpath(sys.base_prefix) + os.sep + "lib" + os.sep)
    if installed or not real.startswith(ORIGINAL + os.sep) or real.startswith(os.path.dirname(COPY) + os.sep):
        return path
    return os.path.normpath(COPY + real[len(ORIGINAL) :])


class EditableFinder:
    """Asks the finders of editable installs first, and redirects what they find."""

    def __init__(self, finders: Sequence[object]) -> None:
        self.finders = finders

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        for finder in self.finders:
            spec = finder.find_spec(name, path, target)  # type: ignore[attr-defined]
            if spec is None or not spec.origin or redirect(spec.origin) == spec.origin:
                continue
            if not os.path.exists(redirect(spec.origin)):
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            return importlib.util.spec_from_file_location(name, redirect(spec.origin))
        return None


def run_shadowed_sitecustomize() -> None:
    others = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if ORIGINAL and COPY:
    sys.path[:] = [redirect(entry) if entry else entry for entry in sys.path]
    editable = [f for f in sys.meta_path if "editable" in getattr(f, "__module__", "").lower()]
    if editable:
        sys.meta_path.insert(sys.meta_path.index(editable[0]), EditableFinder(editable))
run_shadowed_sitecustomize()
