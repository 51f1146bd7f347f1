"""Knows the statements in question and the test that is running, and writes down what ran."""

from __future__ import annotations

import atexit
import json
import os
import re
import sys
from collections.abc import Callable, Mapping

HERE = os.path.dirname(os.path.abspath(__file__))
FOLDER = os.path.dirname(HERE)

with open(os.path.join(FOLDER, "request.json"), encoding="utf-8") as source:
    REQUEST = json.load(source)
ROOT: str = REQUEST["root"]
# For each file, the first line of the statement that each line belongs to.
SPOTS: dict[str, dict[int, int]] = {
    file: {line: spot["line"] for spot in spots for line in spot["lines"] if line >= spot["line"]}
    for file, spots in REQUEST["files"].items()
}
OUT = os.path.join(FOLDER, "out", f"{os.getpid()}-{os.urandom(4).hex()}")
# Tests replace these, also in the modules that have imported them.
REAL = (os.open, os.write, os.close, os.path.realpath, open, json.dumps)

test: dict[str, str] = {}
seen: set[tuple[str, int]] = set()
visits: dict[str, list[int]] = {}
names: dict[str, str] = {}
on_next_test: list[Callable[[], None]] = []
on_exec: list[Callable[[object], None]] = []


def write(*notes: Mapping[str, object]) -> None:
    create, put, close, _, _, dumps = REAL
    try:
        descriptor = create(OUT, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        put(descriptor, "".join(dumps(note) + "\n" for note in notes).encode())
        close(descriptor)
    except OSError:
        pass  # A program that outlives the gate finds the folder gone.


def ran(file: str, line: int) -> None:
    """The first time is written at once, since the process may be killed."""
    if (file, line) in seen:
        visits.setdefault(file, []).append(line)
    else:
        seen.add((file, line))
        write({"file": file, "ran": [line], "test": test})


def flush() -> None:
    notes = [{"file": file, "ran": visits.pop(file, []), "test": test} for file in list(visits)]
    if notes:
        write(*notes)


def content(path: str) -> bytes | None:
    try:
        with REAL[4](path, "rb") as file:
            return bytes(file.read())
    except (OSError, ValueError):
        return None


def name_of(filename: str) -> str:
    """A file's path from the root, or "" if it is not the project's. An installed copy of a file in question counts as it."""
    if filename not in names:
        names[filename] = ""
        path = REAL[3](filename).replace(os.sep, "/")
        roots = [root + "/" for root in (ROOT, os.environ.get("FLOW_SCRATCH_ORIGINAL", ROOT)) if path.startswith(root + "/")]
        if roots and "-packages/" not in path and not filename.startswith("<"):
            if not any(names.values()):
                write({"open": False})
            names[filename] = path[len(roots[0]) :]
        for file in SPOTS if names[filename] not in SPOTS else ():
            is_namesake = file.endswith("/" + path.rpartition("-packages/")[2]) or path.endswith("/" + file)
            if is_namesake and content(filename) == content(os.path.join(ROOT, file)):
                names[filename] = file
    return names[filename]


def begin(file: str, definition: str) -> None:
    global test
    following = {"file": file, "definition": definition if definition.startswith("test") else ""} if file else {}
    if following != test:
        flush()
        test = following
        for callback in on_next_test:
            callback()


def begin_node(node: str) -> None:
    """pytest names a file from its root folder, which is this one or above it."""
    file, _, name = node.rpartition(" (")[0].partition("::")
    if file not in nodes:
        folders = [os.path.join(START, *[".."] * steps) for steps in range(START.count(os.sep))]
        found = [path for path in (os.path.join(folder, file) for folder in folders) if content(path) is not None]
        nodes[file] = name_of(found[0]) if found else ""
    begin(nodes[file], name.partition("[")[0].rpartition("::")[2])


nodes: dict[str, str] = {}
START = os.environ.get("PWD", ROOT)


class UnittestWatcher:
    """unittest loads its results before its cases."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        result = getattr(sys.modules.get("unittest.result"), "TestResult", None) if name == "unittest.case" else None
        if result is None:
            return
        start = result.startTest

        def start_test(self: object, case: object) -> None:
            module = sys.modules.get(type(case).__module__)
            begin(name_of(getattr(module, "__file__", None) or "<>"), getattr(case, "_testMethodName", ""))
            start(self, case)

        result.startTest = start_test


def follow_tests() -> None:
    sys.meta_path.insert(0, UnittestWatcher())
    atexit.register(flush)
    if "PYTEST_CURRENT_TEST" in os.environ:
        begin_node(os.environ["PYTEST_CURRENT_TEST"])


def start_of(program: str, environment: Mapping[str, str]) -> bytes:
    for folder in [""] if os.sep in program else environment.get("PATH", os.defpath).split(os.pathsep):
        try:
            with REAL[4](os.path.join(folder, program), "rb") as file:
                return bytes(file.read(1 << 14))
        except (OSError, ValueError):
            continue
    return b""


# What keeps a Python from loading this.
ESCAPES = r"PYTHONPATH=(?!\S*\$\{?PYTHONPATH)|(?:unset|-u) PYTHONPATH|\benv -i?\s|python[\d.]*[\"']?(?: +-\w+)* +-\w*[IES]"


def check_child(words: list[str], environment: Mapping[str, str]) -> None:
    start, name = start_of(words[0], environment), os.path.basename(words[0])
    is_script, is_shell = start.startswith(b"#!"), name in ("sh", "bash", "env", "make")
    text = " ".join(words) + "\n" + (start.decode("latin-1") if is_script else "")
    if is_shell and words[1:]:
        text += start_of(os.path.join(".", words[1]), {}).decode("latin-1")
    may_be_python = is_script or is_shell or name.startswith(("py", "uv"))
    if may_be_python and (HERE not in environment.get("PYTHONPATH", "") or re.search(ESCAPES, text)):
        write({"doubt": "the tests start a program with an environment of its own"})


AUDITED = frozenset(["exec", "os.putenv", "subprocess.Popen", "os.exec", "os.posix_spawn", "os.system"])


def audit(event: str, args: tuple[object, ...]) -> None:
    if event not in AUDITED:
        return
    try:
        if event == "exec":
            for callback in on_exec:
                callback(args[0])
        elif event == "os.putenv":
            if args[0] == b"PYTEST_CURRENT_TEST" and isinstance(args[1], bytes):
                begin_node(os.fsdecode(args[1]))
        else:
            words = ["sh", args[0]] if event == "os.system" else args[1]
            given = args[-1] if isinstance(args[-1], Mapping) else os.environ
            if isinstance(words, (list, tuple)):
                environment = {os.fsdecode(name): os.fsdecode(value) for name, value in given.items()}
                check_child([os.fsdecode(word) for word in words], environment)
    except Exception:  # noqa: BLE001 - An error here would stop the program's own call.
        write({"doubt": "flow could not follow what the tests do"})
