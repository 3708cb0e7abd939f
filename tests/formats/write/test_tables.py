import csv
from types import SimpleNamespace

import numpy as np
import pytest

import otsampling as ots


def rows(path):
    with open(path, newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize(("name", "separator", "header"), [("a.csv", ",", 1), ("a.txt", None, 0)])
def test_every_double_reads_back_to_the_same_bits(tmp_path, name, separator, header):
    values = np.random.default_rng(0).integers(0, 2**64, 50_000, np.uint64).view(float)
    points = values[np.isfinite(values)][:45_000].reshape(-1, 2)
    ots.save(points, tmp_path / name)
    read = np.loadtxt(tmp_path / name, delimiter=separator, skiprows=header)
    assert read.tobytes() == points.tobytes()


def test_a_result_is_written_row_for_row(tmp_path):
    diagram = ots.power_diagram([[0.75, 0.5], [0.25, 0.5], [9, 9]], [0, 0.1, 0])
    ots.save(diagram, tmp_path / "a.csv", barycenters=True)
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    assert table["x"].tolist() == [0.75, 0.25, 9]
    np.testing.assert_allclose(table["mass"], [0.4, 0.6, 0])
    np.testing.assert_allclose(table["power_weight"], [0, 0.1, 0])
    np.testing.assert_allclose(table["barycenter_x"], [0.8, 0.3, np.nan])


def test_sets_are_told_apart_in_every_format(tmp_path):
    stack = np.arange(8.0).reshape(2, 2, 2)
    for name in ("a.txt", "a.csv", "a.NPY"):
        ots.save(stack, tmp_path / name)
        np.testing.assert_array_equal(ots.read_points(tmp_path / name, sets=True), stack)
    assert (tmp_path / "a.txt").read_text() == "0.0 1.0\n2.0 3.0\n#\n4.0 5.0\n6.0 7.0\n"
    assert [row["set"] for row in rows(tmp_path / "a.csv")] == ["0", "0", "1", "1"]


@pytest.mark.parametrize("dimension", [1, 3, 12])
def test_points_of_any_dimension_read_back(tmp_path, dimension):
    points = np.random.default_rng(0).random((5, dimension))
    ots.save(points, tmp_path / "a.csv")
    np.testing.assert_array_equal(ots.read_points(tmp_path / "a.csv"), points)


def test_attributes_stay_text_and_hide_no_column(tmp_path):
    names = ["=1+1", " @SUM(A1)", 'Côte, "du"\nNord', "-x", -3, None, b"\0a", {"é": None}]
    features = SimpleNamespace(
        results=[ots.power_diagram([[0.5, 0.5]])] * len(names),
        attributes=[{"name": name, "X": 7, "=key": 1} for name in names],
    )
    ots.save(features, tmp_path / "a.csv")
    table = rows(tmp_path / "a.csv")
    expected = ["'=1+1", "' @SUM(A1)", 'Côte, "du"\nNord', "'-x", "-3", "", "0061", '{"é": null}']
    assert [row["name"] for row in table] == expected
    assert (table[0]["x"], table[0]["X_"], table[0]["'=key"]) == ("0.5", "7", "1")


@pytest.mark.parametrize(
    ("points", "name", "message"),
    [
        ([[0, 0]], "a.docx", "extension must be one of"),
        ([[0, 0]], "a", "extension must be one of"),
        ([[0, np.nan]], "a.csv", "finite"),
        (np.zeros((0, 2)), "a.svg", "shape"),
        ("words", "a.csv", "real numbers"),
        (np.zeros((2, 2, 2)), "a.geojson", "one set of planar points"),
    ],
)
def test_what_cannot_be_saved_leaves_no_file(tmp_path, points, name, message):
    with pytest.raises(ValueError, match=message):
        ots.save(points, tmp_path / name)
    assert not list(tmp_path.iterdir())
