"""From Python 3.12, the interpreter reports each line once for each test, and then runs it at full speed."""

from __future__ import annotations

import sys
from types import CodeType

import flow_notes as notes

assert sys.version_info >= (3, 12)

# coverage.py has number 1, debuggers 0 and profilers 2.
TOOL = 4
LINE, DISABLE = sys.monitoring.events.LINE, sys.monitoring.DISABLE
# A function that so many tests run says little about any of them.
MOST_VISITS = 24

# Code objects that are equal may be from different files, so they go by identity.
watched: dict[int, Watched] = {}
fired: dict[int, Watched] = {}


class Watched:
    def __init__(self, code: CodeType, file: str) -> None:
        self.code, self.file, self.spots = code, file, notes.SPOTS.get(file, {})
        if self.spots:
            # `def f(): return 1` is a line of the module too.
            inner = [each for each in code.co_consts if isinstance(each, CodeType) and each.co_flags & 1 and each.co_name[0] != "<"]
            own = {line for _, _, line in code.co_lines()} - {line for each in inner for _, _, line in each.co_lines()}
            self.spots = {line: self.spots[line] for line in own if line in self.spots}
        self.in_question = bool(self.spots)
        is_function = code.co_flags & 1 and not code.co_name.startswith(("<", "test"))
        self.visits_left = MOST_VISITS if is_function else 0


def on_start(code: CodeType, offset: int) -> object:
    try:
        file = notes.name_of(code.co_filename)
    except Exception:  # noqa: BLE001 - A test may have replaced anything.
        notes.write({"doubt": "flow could not follow what the tests do"})
        return DISABLE
    if file:
        its = Watched(code, file)
        if its.in_question or its.visits_left:
            watched[id(code)] = its
            sys.monitoring.set_local_events(TOOL, code, LINE)
    return DISABLE


def on_line(code: CodeType, line: int) -> object:
    its = watched[id(code)]
    if id(code) not in fired:
        fired[id(code)] = its
        if its.visits_left:
            its.visits_left -= 1
            notes.visits.setdefault(its.file, []).append(code.co_firstlineno)
    if line in its.spots:
        notes.ran(its.file, its.spots[line])
    return DISABLE


def watch_again() -> None:
    while fired:
        _, its = fired.popitem()
        sys.monitoring.set_local_events(TOOL, its.code, 0)
        if its.in_question or its.visits_left:
            sys.monitoring.set_local_events(TOOL, its.code, LINE)


def install() -> None:
    if sys.monitoring.get_tool(TOOL) is not None:
        notes.write({"doubt": "another tool has taken flow's place in sys.monitoring"})
        return
    sys.monitoring.use_tool_id(TOOL, "flow")
    sys.monitoring.register_callback(TOOL, sys.monitoring.events.PY_START, on_start)
    sys.monitoring.register_callback(TOOL, LINE, on_line)
    sys.monitoring.set_events(TOOL, sys.monitoring.events.PY_START)
    notes.on_next_test.append(watch_again)
