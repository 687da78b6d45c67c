"""Imports run one way, and only the command prints or exits."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MODULES = sorted(path for path in (ROOT / "chronocli").rglob("*.py") if path != ROOT / "chronocli" / "__init__.py")


def part_of(path):
    return path.relative_to(ROOT / "chronocli").parts[0].removesuffix(".py")


@pytest.fixture(scope="module")
def order():
    """The parts of the package, as the architecture page lists them."""
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    return re.findall(r"^\| `(\w+)(?:/|\.py)` \|", page, re.MULTILINE)


def test_each_part_imports_only_from_those_above_it(order):
    assert {part_of(path) for path in MODULES} == set(order)
    backwards = [
        f"{path.relative_to(ROOT)} imports {imported}"
        for path in MODULES
        for imported in re.findall(
            r"^\s*(?:from|import) chronocli\.(\w+)", path.read_text(encoding="utf-8"), re.MULTILINE
        )
        if order.index(imported) > order.index(part_of(path))
    ]
    assert backwards == []


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def imported_by(path):
    """Also inside functions and for type checkers. `from a import b` may import the module a.b."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def test_there_is_no_import_cycle():
    TopologicalSorter({name_of(path): set(imported_by(path)) for path in MODULES}).prepare()  # raises CycleError


def test_no_folder_has_over_20_modules():
    sizes = Counter(path.parent for path in MODULES if path.stem != "__init__")
    assert [folder for folder, size in sizes.items() if size > 20] == []


def test_only_the_command_prints_or_exits():
    talkative = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path in MODULES
        if part_of(path) != "cli"
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("print", "exit", "sys.exit")
    ]
    assert talkative == []
