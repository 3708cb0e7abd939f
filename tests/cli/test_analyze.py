"""``analyze``, and the sets of points that ``sample --sets`` makes for it."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import otsampling as ots
from otsampling.cli.app import run

RANDOM = np.random.default_rng(0).random((200, 2))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("random.txt", RANDOM)


@pytest.fixture
def analyze(capsys):
    def call(*arguments, status=0):
        capsys.readouterr()
        assert run(["analyze", *map(str, arguments)]) == status
        return capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("bnot_1024", "0.770 0.896 69.8% 9.1e-05 1.6e-03 0.16465"),
        ("bnot_4096", "0.764 0.896 67.0% 8.4e-05 2.1e-03 0.16483"),
        ("dart_1024", "0.750 0.805 47.8% 6.7e-02 8.8e-02 0.19767"),
    ],
)
def test_published_sets_have_their_independently_measured_figures(analyze, data, name, published):
    out, _ = analyze(data / "points" / f"{name}.txt", "--periodic")
    found = [line.split()[-1] for line in out.splitlines()]
    expected = published.split()
    assert [*found[2:5], found[8]] == [*expected[:3], expected[5]]
    for power, rounded in zip(found[6:8], expected[3:5], strict=True):
        half_a_digit = 0.0501 * 10 ** int(rounded.split("e")[1])
        assert float(power) == pytest.approx(float(rounded), abs=half_a_digit)


@pytest.mark.parametrize("file", ["a.txt", "a.npy", "a.csv"])
def test_our_own_sets_are_averaged(analyze, file):
    assert run(shlex.split(f"sample -n 64 --sets 3 --periodic --seed 1 -o {file}")) == 0
    torus = ots.Target.box((0, 0), (1, 1), periodic=True)
    expected = ots.analysis.summary(ots.sample_many(3, 64, torus, rng=1), torus)
    assert analyze(file, "--periodic").out == f"{expected}\n"


def test_sliced_sets_are_written_in_utk_form_and_as_an_array(analyze):
    assert run(shlex.split("sample -n 30 -d 20 --sets 2 --seed 5 -o a.txt -o a.npy")) == 0
    expected = [ots.sample_sliced(30, 20, rng=seed) for seed in np.random.default_rng(5).spawn(2)]
    blocks = Path("a.txt").read_text().split("#\n")
    assert np.array_equal([np.loadtxt(block.splitlines()) for block in blocks], expected)
    assert np.array_equal(np.load("a.npy"), expected)
    assert "choose two of the columns" in analyze("a.npy", status=2).err
    projected = ots.analysis.summary(np.array(expected)[..., [3, 7]])
    assert analyze("a.npy", "--columns", "3,7").out == f"{projected}\n"


def test_sets_may_differ_in_size(analyze):
    lines = Path("random.txt").read_text().splitlines()
    Path("a.txt").write_text("\n".join([*lines[:80], "#", *lines[80:]]))
    assert analyze("a.txt").out == f"{ots.analysis.summary([RANDOM[:80], RANDOM[80:]])}\n"


def test_the_domain_is_the_unit_square_or_the_bounding_box_unless_given(analyze):
    np.savetxt("far.txt", 64 * RANDOM + 1000)
    unit = analyze("random.txt")
    assert "the unit square" in unit.err
    assert "the box [1000." in analyze("far.txt").err
    assert analyze("far.txt", "--box", 1000, 1000, 1064, 1064).out == unit.out


def test_points_in_space_are_measured_in_a_box(analyze):
    points = np.random.default_rng(0).random((200, 3))
    np.savetxt("a.txt", points)
    np.savetxt("b.txt", 4 * points - 2)
    out, err = analyze("a.txt", "--periodic", "-o", "a.png")
    assert (out, "periodic cube" in err) == (
        f"{ots.analysis.summary(points, periodic=True)}\n",
        True,
    )
    assert analyze("b.txt", "--box", -2, -2, -2, 2, 2, 2, "--periodic").out == out
    assert analyze("--box", 0, 0, 1, 1, "random.txt").out == analyze("random.txt").out


def test_points_that_lie_on_another_domain_get_a_hint(analyze, meshes):
    star = meshes / "star.obj"
    np.savetxt("a.txt", ots.sample(300, ots.read_target(star), rng=0).points)
    assert "give it as TARGET" in analyze("a.txt").err
    out, err = analyze("a.txt", star, "-o", "a.png")
    assert "give it as TARGET" not in err
    assert "n·W₂²          0.16" in out
    assert np.asarray(Image.open("a.png").convert("L")).std() > 20


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing.txt", "missing.txt"),
        ("random.txt -o a.doc", "extension"),
        ("random.txt -o nowhere/a.png", "nowhere"),
        ("random.txt --box 0 0 0.5 1 -o a.png", "past the target's bounds"),
        ("random.txt a.obj --box 0 0 1 1", "--box cannot go with"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(analyze, line, message):
    out, err = analyze(*line.split(), status=2)
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert [path.name for path in Path().iterdir()] == ["random.txt"]
