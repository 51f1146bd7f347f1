"""Run mutmut, in a copy, on the functions that hold $LINES, and print how many mutants it tried.

Usage: run_mutmut.py PACKAGE PYTEST_ARGUMENT...
"""

import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path


def patterns(file: str, first: int, last: int) -> Iterator[str]:
    """Give mutmut's names for the mutants of each function that overlaps the lines."""
    module = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    for top in ast.parse(Path(file).read_text()).body:
        prefix, nodes = (f"xǁ{top.name}ǁ", top.body) if isinstance(top, ast.ClassDef) else ("x_", [top])
        for node in nodes:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.lineno <= last and first <= (node.end_lineno or 0):
                yield f"{module}.{prefix}{node.name}__mutmut_*"


def main(package: str, *pytest_arguments: str) -> None:
    files: set[str] = set()
    names: set[str] = set()
    for lines in os.environ["LINES"].split(","):
        file, span = lines.split(":")
        files.add(file)
        names.update(patterns(file, *map(int, span.split("-"))))
    if not names:
        sys.exit("no changed line is in a function, and mutmut would try everything")
    settings = {"source_paths": [package], "only_mutate": sorted(files), "pytest_add_cli_args_test_selection": pytest_arguments}
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(".", copy, ignore=shutil.ignore_patterns(".git", ".venv"), dirs_exist_ok=True)
        with Path(copy, "pyproject.toml").open("a") as project:
            project.write("\n[tool.mutmut]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
        subprocess.run([Path(sys.executable).with_name("mutmut"), "run", "--max-children", "1", *sorted(names)], cwd=copy, check=True)
        ends = [end for meta in Path(copy, "mutants").rglob("*.meta") for end in json.loads(meta.read_text())["exit_code_by_key"].values()]
        print(f"\n{sum(end is not None for end in ends)}")


main(*sys.argv[1:])
