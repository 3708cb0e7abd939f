"""The examples of the README, the docs and the docstrings run as they are printed."""

import doctest
import importlib
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import otsampling as ots

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, meshes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("meshes").symlink_to(meshes)
    plt.switch_backend("agg")
    exec(compile("\n".join(examples(page)), page.name, "exec"), {})
    plt.close("all")


@pages
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        linked = page.parent / name if name else page
        assert linked.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], link


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in ots.__all__ if not re.search(rf"`{name}\b", reference)] == []


def test_docstring_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sources = [path for path in ROOT.glob("otsampling/**/*.py") if b">>>" in path.read_bytes()]
    assert sources
    for path in sources:
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        assert not doctest.testmod(importlib.import_module(name), extraglobs={"ots": ots}).failed
