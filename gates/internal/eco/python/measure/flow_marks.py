"""Before Python 3.12 a tracer would slow every call and displace coverage.py. So the statements in question get a mark as they load."""

from __future__ import annotations

import builtins
from importlib.machinery import SourceFileLoader
from types import CodeType

import flow_notes as notes

places: list[tuple[str, int]] = []
seen: list[bool] = []
marked: list[CodeType] = []


def ran(n: int) -> None:
    seen[n] = True
    notes.ran(*places[n])


def forget() -> None:
    seen[:] = [False] * len(seen)


def with_marks(source: bytes, path: str, file: str) -> CodeType:
    import ast
    import warnings

    left = set(notes.SPOTS[file].values())

    def before(statement: ast.stmt) -> list[ast.stmt]:
        if statement.lineno not in left or isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            return []
        left.remove(statement.lineno)
        places.append((file, statement.lineno))
        seen.append(False)
        mark = ast.parse(f"__flow_seen__[{len(seen) - 1}] or __flow_ran__({len(seen) - 1})").body
        for node in ast.walk(mark[0]):
            vars(node).update(lineno=statement.lineno, end_lineno=statement.lineno, col_offset=0, end_col_offset=0)
        return mark

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(source, path)
        for node in list(ast.walk(tree)):
            for field, body in ast.iter_fields(node):
                if isinstance(body, list) and body and isinstance(body[0], ast.stmt):
                    setattr(node, field, [new for statement in body for new in (*before(statement), statement)])
        return compile(tree, path, "exec", dont_inherit=True)


def check_exec(code: object) -> None:
    if isinstance(code, CodeType) and notes.name_of(code.co_filename) in notes.SPOTS and not any(code is own for own in marked):
        notes.write({"file": notes.name_of(code.co_filename), "doubt": "it runs as a script, or through a loader of its own"})


def install() -> None:
    load = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        # The plain code is what goes into __pycache__.
        code = load(self, fullname)
        if type(self) is not SourceFileLoader or notes.name_of(self.path) not in notes.SPOTS:
            return code
        marked.append(with_marks(self.get_data(self.path), self.path, notes.name_of(self.path)))
        return marked[-1]

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    vars(builtins).update(__flow_seen__=seen, __flow_ran__=ran)
    notes.on_next_test.append(forget)
    notes.on_exec.append(check_exec)
