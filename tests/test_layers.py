"""Imports run one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import otsampling

PACKAGE = Path(__file__).parent.parent / "otsampling"
LAYERS = [
    {"cli"},
    {"plot"},
    {"formats"},
    {"render"},
    {"maps"},
    {"integration", "analysis"},
    {"samplers"},
    {"solvers"},
    {"power"},
    {"targets"},
    {"geometry"},
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}
HOOKS = {
    ("power/diagram.py", "formats"),  # _repr_svg_ and to_geodataframe
    ("maps/by_feature.py", "formats"),
    ("targets/base.py", "formats"),  # as_target, for other libraries' objects
}
ANYWHERE = "*"
"""The root, whose names lead to every layer, or a module whose name is computed."""


def imported_names(node, package):
    """The absolute names that one node of a module in this package imports."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        return [f"{module}.{alias.name}" for alias in node.names]
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
        ("import_module", "__import__")
    ):
        name = (
            node.args[0] if node.args else next(k.value for k in node.keywords if k.arg == "name")
        )
        if isinstance(name, ast.Constant):
            return [resolve_name(name.value, package)]
        if isinstance(name, ast.JoinedStr):  # its whole parts before the first field count
            start = name.values[0].value if isinstance(name.values[0], ast.Constant) else ""
            known = resolve_name(start[: start.rfind(".") + 1], package).rstrip(".")
            return [known or "otsampling"]
    return []


def imported_layers(source, package):
    """The layers that a module's source imports."""
    layers = set()
    for node in ast.walk(ast.parse(source)):
        for name in imported_names(node, package):
            root, first, *_ = [*name.split("."), ANYWHERE]
            if root == "otsampling":
                layers.add(otsampling._HOMES.get(first, first).split(".")[0])
    return {layer for layer in layers if not layer.startswith("_")}


def test_no_layer_imports_from_one_above_it():
    upward = {
        (path.relative_to(PACKAGE).as_posix(), imported)
        for layer, rank in RANK.items()
        for path in (PACKAGE / layer).rglob("*.py")
        for package in [".".join(path.parent.relative_to(PACKAGE.parent).parts)]
        for imported in imported_layers(path.read_bytes(), package)
        if (0 if imported == ANYWHERE else RANK[imported]) < rank
    }
    assert upward == HOOKS


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(RANK)


def test_the_shared_helpers_import_no_layer():
    for path in PACKAGE.glob("_[a-z]*.py"):
        assert not imported_layers(path.read_bytes(), "otsampling"), path.name


@pytest.mark.parametrize(
    "source",
    [
        "import otsampling.solvers",
        "import os, otsampling.solvers.dual as dual",
        "from otsampling.solvers.dual import Dual",
        "from otsampling import _checks, solvers",
        "from otsampling import transport",
        "from ...solvers import dual",
        "from ... import solvers",
        "def f():\n    if True:\n        from otsampling.solvers import dual",
        "import_module('otsampling.solvers.dual')",
        "importlib.import_module(name='otsampling.solvers')",
        "import_module('...solvers', __package__)",
        "import_module(f'otsampling.solvers.{name}')",
        "__import__('otsampling.solvers')",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert imported_layers(source, "otsampling.power.plane") == {"solvers"}


@pytest.mark.parametrize(
    "source",
    [
        "import otsampling as ots",
        "from otsampling import *",
        "import_module(f'otsampling.{name}')",
        "import_module(f'{root}.solvers')",
    ],
)
def test_an_import_that_could_reach_any_layer_is_seen(source):
    assert imported_layers(source, "otsampling.power") == {ANYWHERE}
