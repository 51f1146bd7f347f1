"""A pytest plugin that keeps the picked tests of those that pytest would run."""

from __future__ import annotations

import functools
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

import flow_part as part
import pytest

# Up to this many tests end sooner without xdist's workers. A whole file counts as several.
FEW_TESTS, TESTS_IN_A_FILE = 40, 10


def printed(config: pytest.Config, file: Path) -> str:
    return os.path.relpath(file, config.invocation_params.dir).replace(os.sep, "/")


@functools.lru_cache(maxsize=4096)
def spellings(config: pytest.Config, file: Path) -> tuple[set[str], set[str]]:
    """The names that a file may have in a pick: as a file, and as a suite, which is what pytest prints after the gate's folder."""
    return part.spellings(str(file)), {posixpath.normpath(posixpath.join(part.DIR, printed(config, file)))}


def has_pick(config: pytest.Config, file: Path) -> bool:
    files, suites = spellings(config, file)
    return part.LIST or bool(files & part.FILES or suites & part.SUITES) or not os.path.isfile(file)


def rank(item: pytest.Item) -> int:
    files, suites = spellings(item.config, item.path)
    name = item.nodeid.partition("::")[2].replace(part.ROOT + os.sep, "").replace(part.ROOT, ".")
    # A report names a file that skips itself after the file, and may cut a row's name at a bracket.
    names = ["", name, name.partition("[")[0], *suites, *(name[: i + 1] for i, letter in enumerate(name) if letter == "]")]
    definition = item.name.partition("[")[0]
    code = getattr(getattr(item, "function", None), "__code__", None)
    defined_in = spellings(item.config, Path(code.co_filename))[0] if code else set()
    return min(part.rank(part.BY_SUITE, suites, names), part.rank(part.BY_FILE, files | defined_in, ["", definition]))


def is_few() -> bool:
    picks = [name for file, name in [*part.BY_FILE, *part.BY_SUITE] if file.endswith(".py")]
    return sum(1 if name else TESTS_IN_A_FILE for name in picks) <= FEW_TESTS


def override(options: object, **values: object) -> None:
    """Sets the options of the plugins that are installed."""
    for name, value in values.items():
        if hasattr(options, name):
            setattr(options, name, value)


class Plugin:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Iterator[None]:
        override(early_config.known_args_namespace, cov_source=[])
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        # syrupy would fail the run for the snapshots of the tests that were left out.
        override(config.option, cov_source=[], xmlpath=None, warn_unused_snapshots=True)
        if part.STOP:
            config.option.maxfail = 1
        if part.LIST or is_few():
            override(config.option, numprocesses=0, dist="no", distload=False, tx=[])
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if session.config.pluginmanager.has_plugin("dsession"):
            # xdist's workers collect and run the tests.
            part.prepend("PYTHONPATH", part.HERE, os.pathsep)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Iterator[None]:
        # pytest does not ask whether to ignore a file that it was given by name.
        config = session.config
        config.args = [arg for arg in config.args if has_pick(config, config.invocation_params.dir / str(arg).partition("::")[0])]
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> bool | None:
        # False would overrule the project's own settings. Folders stay, since a conftest.py may set things up for all tests.
        return None if collection_path.name == "__init__.py" or has_pick(config, collection_path) else True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Iterator[None]:
        yield
        if part.LIST:
            return
        ranks = {item: rank(item) for item in items}
        items[:] = [item for item in items if ranks[item] < part.UNPICKED]
        # A file or a class runs in one piece, when its first pick is due, so that its fixtures are set up once.
        due: dict[object, tuple[int, int]] = {}
        for place, item in sorted(enumerate(items), key=lambda entry: ranks[entry[1]]):
            for node in item.listchain():
                due.setdefault(node, (ranks[item], place))
        items.sort(key=lambda item: [due[node] for node in item.listchain() if not is_folder(node)])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if not part.LIST:
            return None
        terminal = session.config.get_terminal_writer()
        terminal.line()
        for item in session.items:
            terminal.line(f"{printed(item.config, item.path)}::{item.nodeid.partition('::')[2]} LISTED")
        return True

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK


def is_folder(node: object) -> bool:
    return isinstance(node, getattr(pytest, "Directory", ()))


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    part.withdraw("PYTHONPATH", part.HERE, os.pathsep)
    part.withdraw("PYTEST_PLUGINS", __name__, ",")
    # Before pytest 7 the hooks differ, and the whole gate runs.
    if hasattr(pytest, "version_tuple"):
        pluginmanager.register(Plugin())
