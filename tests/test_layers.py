"""Imports run one way."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "otsampling"
LAYERS = [
    {"cli"},
    {"formats", "plot"},
    {"integration", "analysis"},
    {"samplers"},
    {"solvers"},
    {"power"},
    {"targets"},
    {"geometry"},
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}
NOTEBOOK_HOOK = ("power/diagram.py", "otsampling.formats.notebook")


def test_no_layer_imports_from_one_above_it():
    upward = {
        (path.relative_to(PACKAGE).as_posix(), node.module)
        for layer, rank in RANK.items()
        for path in (PACKAGE / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("otsampling.")
        if RANK.get(node.module.split(".")[1], len(LAYERS)) < rank
    }
    assert upward == {NOTEBOOK_HOOK}
