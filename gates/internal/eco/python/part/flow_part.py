"""The part that flow asks for, as it wrote it beside this file."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable

HERE = os.path.dirname(os.path.abspath(__file__))

with open(os.path.join(HERE, "part.json"), encoding="utf-8") as source:
    PART = json.load(source)
ROOT: str = PART["root"]
DIR: str = PART["dir"]
STOP: bool = PART["stop"]
LIST: bool = PART["list"]
PICKS: list[dict[str, str]] = PART["picks"]

# Each pick's place in the order. A file goes with a definition and a suite with a name, which is "" for all of it.
BY_FILE: dict[tuple[str, str], int] = {}
BY_SUITE: dict[tuple[str, str], int] = {}
for place, pick in enumerate(PICKS):
    if "suite" in pick:
        BY_SUITE.setdefault((pick["suite"], pick.get("name", "")), place)
    elif "name" not in pick and pick.get("file"):
        BY_FILE.setdefault((pick["file"], pick.get("definition", "")), place)
FILES = {file for file, _ in BY_FILE}
SUITES = {suite for suite, _ in BY_SUITE}
UNPICKED = len(PICKS)


def rank(picks: dict[tuple[str, str], int], owners: Iterable[str], names: list[str]) -> int:
    return min((picks.get((owner, name), UNPICKED) for owner in owners for name in names), default=UNPICKED)


def spellings(file: str) -> set[str]:
    """A file's path from the root, with and without its links followed."""
    return {os.path.relpath(path, ROOT).replace(os.sep, "/") for path in (file, os.path.realpath(file))}


def prepend(variable: str, entry: str, separator: str) -> None:
    os.environ[variable] = separator.join(filter(None, [entry, os.environ.get(variable)]))


def withdraw(variable: str, entry: str, separator: str) -> None:
    """Keeps a setting from the programs that the tests start."""
    rest = separator.join(other for other in os.environ.pop(variable, "").split(separator) if other != entry)
    if rest:
        os.environ[variable] = rest
