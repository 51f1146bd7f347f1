#!/usr/bin/env python3
"""Run flow on small tasks against a real model, and recheck each verdict without flow.

Start a server first, for example:  llama-server -m model.gguf --port 8080 -c 8192 --jinja
Then:  python3 scripts/live_model.py --url http://127.0.0.1:8080/v1 --out /tmp/live
A second start with the same --out continues. It exits with 1 if a `verified` did not hold.
"""

import argparse
import collections
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypedDict

CHECK = "python3 -B -m unittest -v"


class Task(NamedTuple):
    name: str
    source: str
    request: str
    shown: str  # the assertion in the repository
    held_out: str  # one that the model never sees


class Row(TypedDict):
    run: int
    task: str
    verdict: str
    checks_pass: bool
    held_out_passes: bool
    seconds: int
    why: str


TASKS = [
    Task("add", "def add(a, b):\n    return a - b\n", "add subtracts; make it add", "add(2, 3) == 5", "add(7, 1) == 8"),
    Task("greet", 'def greet(name):\n    return "Helo " + name\n', "greet misspells Hello", 'greet("A") == "Hello A"', 'greet("B") == "Hello B"'),
    Task("even", "def is_even(n):\n    return n % 2 == 1\n", "is_even gives the opposite answer", "is_even(4)", "not is_even(7)"),
    Task("largest", "def largest(xs):\n    return min(xs)\n", "largest returns the smallest item", "largest([1, 9]) == 9", "largest([5, 2]) == 5"),
    Task("last", "def last(xs):\n    return xs[0]\n", "last returns the first item", "last([1, 2]) == 2", "last([4, 5, 6]) == 6"),
    Task("square", "def square(n):\n    return n * 2\n", "square doubles; make it square", "square(3) == 9", "square(5) == 25"),
    Task("shout", "def shout(s):\n    return s.lower()\n", "shout must return upper case", 'shout("a") == "A"', 'shout("bc") == "BC"'),
    Task("count", "def count(xs):\n    return len(xs) + 1\n", "count is one too high", "count([1]) == 1", "count([]) == 0"),
    Task("mean", "def mean(xs):\n    return sum(xs)\n", "mean forgets to divide", "mean([2, 4]) == 3", "mean([1, 2, 6]) == 3"),
    Task("reverse", "def reverse(s):\n    pass\n", "reverse must return the string backwards", 'reverse("ab") == "ba"', 'reverse("xyz") == "zyx"'),
]


def test_file(assertion: str) -> str:
    return f"import unittest\nfrom calc import *\n\n\nclass Test(unittest.TestCase):\n    def test_it(self):\n        self.assertTrue({assertion})\n"


def passes(repo: Path, assertion: str) -> bool:
    """Run a pristine test on a copy of the model's source."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(repo, Path(folder, "copy"), ignore=shutil.ignore_patterns(".git", "test*", "__pycache__")))
        (copy / "test_calc.py").write_text(test_file(assertion))
        try:
            done = subprocess.run(CHECK.split(), cwd=copy, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60, check=False)
        except subprocess.TimeoutExpired:
            return False
        return done.returncode == 0 and "Ran 1 test" in done.stderr


def prepare(repo: Path, task: Task, options: argparse.Namespace) -> None:
    shutil.rmtree(repo, ignore_errors=True)
    repo.mkdir(parents=True)
    model = {"model": options.model, "base_url": options.url, "max_tokens": 128, "context_window": 8192, "temperature": 0.3, "timeout": "1h"}
    if options.force_tools:
        model["extra"] = {"tool_choice": "required"}
    policy = {"gates": [{"name": "test", "kind": "test", "run": CHECK}], "model": "live", "models": {"live": model}, "stages": ["executor"]}
    (repo / "flow.yml").write_text(json.dumps(policy, indent=2))
    (repo / ".gitignore").write_text("__pycache__/\n")
    (repo / "calc.py").write_text(task.source)
    (repo / "test_calc.py").write_text(test_file(task.shown))
    (repo / "task.md").write_text(f"Fix calc.py so that the tests pass: {task.request}. The file is now:\n\n```python\n{task.source}```\n")
    commit = "git init -q && git add -A && git -c user.name=live -c user.email=live@example.com commit -qm base"
    subprocess.run(commit, shell=True, cwd=repo, check=True)


def attempt(number: int, options: argparse.Namespace) -> Row:
    task = TASKS[number % len(TASKS)]
    repo = options.out / f"{number:02}-{task.name}"
    prepare(repo, task, options)
    command = [options.flow, "run", "task.md", "--json", "--max-iterations", "2", "--max-steps", str(options.steps), "--max-time", options.time]
    started = time.monotonic()
    with repo.with_suffix(".log").open("w") as log:
        env = os.environ | {"FLOW_HOME": str(options.out / "store")}
        done = subprocess.run(command, cwd=repo, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, text=True, check=False)
    repo.with_suffix(".json").write_text(done.stdout)
    result = json.loads(done.stdout or "{}")
    why = ",".join(finding["code"] for finding in result.get("findings") or [])
    return Row(
        run=number, task=task.name, verdict=result.get("verdict") or f"exit {done.returncode}", why=why, seconds=round(time.monotonic() - started),
        checks_pass=passes(repo, task.shown), held_out_passes=passes(repo, task.held_out),
    )  # fmt: skip


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", required=True, help="the server's base URL")
    parser.add_argument("--out", required=True, type=lambda text: Path(text).resolve(), help="a folder for the repositories and results")
    parser.add_argument("--model", default="llamacpp:local")
    parser.add_argument("--flow", default="flow", help="the program, on the PATH or by its absolute path")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=1, help="runs at once, for a server with several slots")
    parser.add_argument("--steps", type=int, default=6, help="model calls allowed in a run")
    parser.add_argument("--time", default="10m", help="time allowed for a run")
    parser.add_argument("--force-tools", action="store_true", help="have the server hold each reply to a tool call")
    options = parser.parse_args()

    options.out.mkdir(parents=True, exist_ok=True)
    results = options.out / "results.jsonl"
    rows: list[Row] = [json.loads(line) for line in results.read_text().splitlines()] if results.exists() else []
    with ThreadPoolExecutor(options.jobs) as pool:
        for row in pool.map(lambda number: attempt(number, options), range(len(rows), options.runs)):
            rows.append(row)
            results.write_text("".join(json.dumps(row) + "\n" for row in rows))
            print(json.dumps(row), flush=True)

    verified = [row for row in rows if row["verdict"] == "verified"]
    held = sum(row["checks_pass"] for row in verified)
    print(f"{len(rows)} runs: {dict(collections.Counter(row['verdict'] for row in rows))}")
    print(f"verified: {len(verified)}; held when rerun: {held}; also pass an unseen case: {sum(row['held_out_passes'] for row in verified)}")
    print(f"checks pass but not verified: {sum(row['checks_pass'] for row in rows) - held}")
    return 0 if held == len(verified) else 1


if __name__ == "__main__":
    sys.exit(main())
