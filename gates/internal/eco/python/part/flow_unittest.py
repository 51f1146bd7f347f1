"""Has `python -m unittest` keep the picked tests of those that it would run."""

from __future__ import annotations

import fnmatch
import functools
import os
import sys
import unittest
from collections.abc import Iterator
from types import ModuleType

import flow_part as part

NO_TESTS_STATUS = 5


def module_file(name: str) -> str:
    files = (os.path.abspath(os.path.join(folder, *name.split(".")) + ".py") for folder in sys.path)
    return next(filter(os.path.isfile, files), "")


@functools.lru_cache(maxsize=4096)
def picked_files() -> set[str]:
    """Discovery must have put its top folder on the path by now. A suite is a class or a module."""
    files = [module_file(name) for suite in part.SUITES for name in (suite, suite.rpartition(".")[0]) if name]
    files += [os.path.join(part.ROOT, file) for file in part.FILES if file.endswith(".py")]
    return {os.path.realpath(file) for file in files if os.path.isfile(file)}


@functools.lru_cache(maxsize=4096)
def has_borrowed_tests(pattern: str) -> bool:
    """Tests in a file that is no test module run as part of some other module."""
    return not all(fnmatch.fnmatch(os.path.basename(file), pattern) for file in picked_files())


def must_load(file: str, pattern: str) -> bool:
    return part.LIST or os.path.realpath(file) in picked_files() or has_borrowed_tests(pattern)


def cases(test: unittest.TestSuite | unittest.TestCase) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.TestSuite):
        for member in test:
            yield from cases(member)
    else:
        yield test


def stands_for_a_module(test: unittest.TestCase) -> bool:
    """The loader makes a test of a module that fails to load or skips itself."""
    return type(test).__module__ == "unittest.loader"


@functools.lru_cache(maxsize=4096)
def files_of(module: str) -> set[str]:
    file = getattr(sys.modules.get(module), "__file__", None)
    return part.spellings(file) if file else set()


class Loader(unittest.TestLoader):
    def __init__(self) -> None:
        super().__init__()
        self.found_in: dict[int, set[str]] = {}

    def _match_path(self, path: str, full_path: str, pattern: str) -> bool:
        return fnmatch.fnmatch(path, pattern) and must_load(full_path, pattern)

    def loadTestsFromModule(self, module: ModuleType, *args: object, **options: str | None) -> unittest.TestSuite:
        suite = super().loadTestsFromModule(module, **options)
        for test in cases(suite):
            self.found_in.setdefault(id(test), set()).update(files_of(module.__name__))
        return suite

    def loadTestsFromName(self, name: str, module: ModuleType | None = None) -> unittest.TestSuite:
        file = module_file(name) if module is None else ""
        if fnmatch.fnmatch(os.path.basename(file), "test_*.py") and not must_load(file, "test*.py"):
            return unittest.TestSuite()
        return super().loadTestsFromName(name, module)

    def rank(self, test: unittest.TestCase) -> int:
        if stands_for_a_module(test):
            return -1
        elif part.LIST:
            return part.UNPICKED
        suite, _, name = test.id().rpartition(".")
        files = self.found_in.get(id(test), set()).union(*(files_of(base.__module__) for base in type(test).__mro__))
        # A fixture that fails is reported as a test of its class or module.
        whole = ["", "setUpClass", "tearDownClass", "setUpModule", "tearDownModule"]
        return min(
            part.rank(part.BY_FILE, files, ["", name]),
            part.rank(part.BY_SUITE, [suite], [name, *whole]),
            part.rank(part.BY_SUITE, [type(test).__module__], whole),
        )

    def prune(self, test: unittest.TestSuite | unittest.TestCase) -> int:
        """Sorts each suite in place, so that modules and classes stay in one piece. Returns the rank of its first test."""
        if not isinstance(test, unittest.TestSuite):
            return self.rank(test)
        ranked = sorted(((self.prune(member), member) for member in test), key=lambda entry: entry[0])
        vars(test)["_tests"] = [member for rank, member in ranked if rank < part.UNPICKED]
        return ranked[0][0] if ranked else part.UNPICKED


class Program(unittest.TestProgram):
    test: unittest.TestSuite

    def __init__(self, module: None) -> None:
        vars(sys.modules["unittest.main"])["main"] = unittest.TestProgram
        self.loader = Loader()
        super().__init__(module=module, testLoader=self.loader)

    def runTests(self) -> None:
        if part.LIST:
            sys.stderr.writelines(f"{test} ... listed by flow\n" for test in cases(self.test) if not stands_for_a_module(test))
        self.loader.prune(self.test)
        self.verbosity, self.failfast = 2, self.failfast or part.STOP
        try:
            super().runTests()
        except SystemExit as end:
            sys.exit(0 if end.code == NO_TESTS_STATUS else end.code)


def install() -> None:
    part.withdraw("PYTHONPATH", part.HERE, os.pathsep)
    vars(sys.modules["unittest.main"])["main"] = Program
