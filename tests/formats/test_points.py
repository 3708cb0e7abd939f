import numpy as np
import pytest
from numpy.testing import assert_array_equal

import otsampling as ots
from otsampling.formats.points import read_table

POINTS = [[0.5, 0.25], [1.5, -2.0], [3.0, 40.75]]


@pytest.fixture
def table(tmp_path):
    def write(text):
        path = tmp_path / "points.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


SAME_POINTS = {
    "bare": "0.5,0.25\n1.5,-2\n3,40.75",
    "spaced commas": "0.5, 0.25\n1.5 , -2\n3, 40.75\n",
    "aligned": "  0.5    0.25\n  1.5\t  -2e0\n  +3.   40.75  \n",
    "tabs": "x\ty\n0.5\t0.25\n1.5\t-2\n3\t40.75\n",
    "semicolons and decimal commas": "X;Y\n0,5;0,25\n1,5;-2\n3;40,75\n",
    "decimal commas without a header": "0,5;0,25\n1,5;-2,0\n3,0;40,75\n",
    "spaces and decimal commas": "0,5 0,25\n1,5 -2,0\n3,0 40,75\n",
    "quoted decimal commas": 'x,y\n"0,5","0,25"\n"1,5",-2\n3,"40,75"\n',
    "excel": "\ufeffsep=;\r\nx;y;;\r\n0.5;0.25;;\r\n;;;\r\n1.5;-2;;\r\n3;40.75;;\r\n;;;\r\n",
    "stray separators": "0.5 0.25,\n1.5 -2,\n3 40.75,\n",
    "old mac": "0.5,0.25\r1.5,-2\r3,40.75\r",
    "utf-16": "x\ty\r\n0.5\t0.25\r\n1.5\t-2\r\n3\t40.75\r\n".encode("utf-16"),
    "windows names": "név,x,y\nÅs,0.5,0.25\nCafé,1.5,-2\nß,3,40.75\n".encode("cp1252"),
    "title": "Survey of 12 May, 2024\nn,3\n\ny,x\n0.25,0.5\n-2,1.5\n40.75,3\n",
    "title without a header": "Survey 2024\n0.5 0.25\n1.5 -2\n3 40.75\n",
    "title that mentions the axes": "y and x of the sites\n0.5 0.25\n1.5 -2\n3 40.75\n",
    "comments": "# it's \"mine\n0.5 0.25 # first\n\n% two\n1.5 -2\n// three\n3 40.75\n#\n",
    "header in a comment": "# y x\n0.25 0.5\n-2 1.5\n40.75 3\n",
    "other columns": 'id,name,Y,note,X\n1,"a, b",0.25,,0.5\n2,"c\nd",-2,#4,1.5\n3,e,40.75,7,3\n',
    "numbers in names": "name,x,y\n1 2 3 a,0.5,0.25\n4 5 6 b,1.5,-2\n7 8 9 c,3,40.75\n",
    "labels like comments": "#,x,y\n#1,0.5,0.25\n#2,1.5,-2\n3,3,40.75\n",
    "short rows": "x,y,note\n0.5,0.25\n1.5,-2,far\n3,40.75\n",
    "units": "Y (mm),X (mm)\n0.25,0.5\n-2,1.5\n40.75,3\n",
    "units between spaces": "y [m] x [m]\n0.25 0.5\n-2 1.5\n40.75 3\n",
    "latitude first": "Latitude,Longitude,height\n0.25,0.5,9\n-2,1.5,9\n40.75,3,9\n",
    "gis": "FID,POINT_Y,POINT_X\n1,0.25,0.5\n2,-2,1.5\n3,40.75,3\n",
    "numbered axes": "x1,x0,mass\n0.25,0.5,1\n-2,1.5,1\n40.75,3,1\n",
    "pandas index": ",u,v\n0,0.5,0.25\n1,1.5,-2\n2,3,40.75\n",
    "labels without a header": "a,0.5,0.25\nb,1.5,-2\nc,3,40.75\n",
    "header again": "x,y\n0.5,0.25\nx,y\n1.5,−2\n3,40.75\n",
    "header again, early": "x,y\nx,y\n0.5,0.25\n1.5,-2\n3,40.75\n",
}


@pytest.mark.parametrize("text", SAME_POINTS.values(), ids=SAME_POINTS)
def test_tables_as_people_save_them(table, text):
    assert_array_equal(ots.read_points(table(text)), POINTS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2", [[1, 2]]),
        ("x\n1\n2.5\n", [[1], [2.5]]),
        ("x\n1,5\n2,5\n", [[1.5], [2.5]]),
        ("z,x,y\n3,1,2\n", [[1, 2, 3]]),
        ("x;y\n470.000,5;5.118.000\n1.000;2\n", [[470000.5, 5118000], [1000, 2]]),
        ('x,y\n"470,000.5","1,000"\n', [[470000.5, 1000]]),
        ("x;y\n470 000,5;1\u00a0000\n", [[470000.5, 1000]]),
        ("x;y\n1,234;5,678\n", [[1.234, 5.678]]),
        ("100 200\n300 400\n", [[100, 200], [300, 400]]),
        ("100,200\n300,400\n", [[100, 200], [300, 400]]),
    ],
)
def test_shapes_and_grouped_digits(table, text, expected):
    assert_array_equal(ots.read_points(table(text)), expected)


def test_a_point_that_may_group_thousands_needs_the_decimal_option(table):
    path = table("x;y\n950;1.200\n12.500;40\n")
    with pytest.raises(ValueError, match=r"line 2: the point in '1\.200'.*decimal"):
        ots.read_points(path)
    assert ots.read_points(path, decimal=",").tolist() == [[950, 1200], [12500, 40]]
    assert ots.read_points(path, decimal=".").tolist() == [[950, 1.2], [12.5, 40]]
    assert ots.read_points(table("1.250;12.500\n")).tolist() == [[1.25, 12.5]]


def test_an_ambiguous_comma_needs_the_decimal_option(table):
    path = table("x\ty\n1,234\t5,678\n")
    with pytest.raises(ValueError, match=r"line 2.*'1,234'.*decimal"):
        ots.read_points(path)
    assert_array_equal(ots.read_points(path, decimal=","), [[1.234, 5.678]])
    assert_array_equal(ots.read_points(path, decimal="."), [[1234, 5678]])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("x,y\n0.1,0.2\n\n0.3,oops\n0.5,0.6\n", 4),
        ("x,y\noops,0.2\n0.3,0.4\n", 2),
        ("oops,0.2\n0.3,0.4\n0.5,0.6\n", 1),
        ("0.1\n0.3,0.4\n0.5,0.6\n", 1),
        ("nan,nan\n0.3,0.4\n", 1),
        ("0.1,0.2\n0.3\n", 2),
        ("[0.1, 0.2, 0.3]\n[0.4, 0.5, 0.6]\n", 1),
        ("name,x,y\na,1,2\nb,3,4\nTotal:,4,6\n", 4),
        ("0.1,0.2\n0.3,\n0.5,0.6\n", 2),
        ("0.1 0.2\n0.3 0.4 0.5\n0.6 0.7\n", 2),
        ("0.1,0.2\n0.3,nan\n", 2),
        ("0.1,0.2\n0.3,1e999\n", 2),
        ("0.1,0.2\n0.3,1_0\n", 2),
        ("x,y\n0.1,0.2\n#N/A,0.3\n0.4,0.5\n", 3),
        ('x,y,name\n0.1,0.2,"a\n0.3,0.4,b\n0.5,0.6,c\n', 2),
        ("x,y\n0,5,0,25\n", 2),
        ("x;y\n0,5;0,25\n0.5;1\n", 3),
        ("x y\n1 0.1 0.2\n2 0.3 0.4\n", 2),
        ("0.1,0.2\n0.3,0.4\ny,x\n0.5,0.6\n", 3),
        pytest.param("x,y\n" + "0.1,0.2\n" * 1000 + "Total,200\n", 1002, id="total"),
    ],
)
def test_a_bad_row_is_named_by_its_line(table, text, line):
    with pytest.raises(ValueError, match=rf"points\.csv: line {line}: "):
        ots.read_points(table(text))


@pytest.mark.parametrize("text", ["", "\n\n", "x,y\n", "# none\n", b"\x89PNG\0\1", "x,x,y\n1,2,3"])
def test_a_file_without_points_gets_one_line(table, text):
    with pytest.raises(ValueError, match=r"^\S*points\.csv: [^\n]+$"):
        ots.read_points(table(text))


def test_masses_by_heading_or_position(table):
    headed = table("Mass,x,y,people\n2,0,1,7\n3,4,5,9\n")
    assert_array_equal(ots.read_points(headed), [[0, 1], [4, 5]])
    assert_array_equal(read_table(headed).masses, [2, 3])
    assert_array_equal(ots.read_points(headed, mass=True)[1], [2, 3])
    assert_array_equal(ots.read_points(headed, mass="People")[1], [7, 9])
    with pytest.raises(ValueError, match=r"mass must be one heading.*people"):
        ots.read_points(headed, mass="size")

    bare = table("0 1 7\n4 5 9\n")
    for column in (True, 2, "2"):
        points, masses = ots.read_points(bare, mass=column)
        assert_array_equal(points, [[0, 1], [4, 5]])
        assert_array_equal(masses, [7, 9])
    with pytest.raises(ValueError, match="3-D where 2-D"):
        read_table(bare, dimension=2)


def test_columns_can_be_picked(table):
    path = table("x,y,z,b\n1,2,3,4\n")
    assert_array_equal(ots.read_points(path, columns=["b", 0]), [[4, 1]])
    assert_array_equal(read_table(path, dimension=2).points, [[1, 2]])
    with pytest.raises(ValueError, match="only 4 columns"):
        ots.read_points(path, columns=[0, 4])


@pytest.mark.parametrize(
    "text",
    [
        "1\t2\n3\t4\n#\n5\t6\n7\t8\n",
        "#\n1 2\n3 4\n#\n5 6\n7 8\n#\n",
        "set,x,y\n10,1,2\n10,3,4\n2,5,6\n2,7,8\n",
        "x,y,set\n1,2,b\n5,6,a\n3,4,b\n7,8,a\n",
    ],
)
def test_several_sets_are_never_merged(table, text):
    path = table(text)
    assert_array_equal(ots.read_points(path, sets=True), np.arange(1, 9).reshape(2, 2, 2))
    with pytest.raises(ValueError, match="2 point sets"):
        ots.read_points(path)


def test_text_keeps_every_bit(table):
    points = np.random.default_rng(0).normal(size=(300, 2))
    text = "\n".join(f"{x!r};{y!r}" for x, y in points.tolist())
    assert_array_equal(ots.read_points(table(text)), points)
    assert_array_equal(ots.read_points(table(text.replace(".", ","))), points)


def test_npy(tmp_path):
    path, sets = tmp_path / "a.npy", np.arange(24).reshape(2, 4, 3)
    np.save(path, sets)
    assert_array_equal(ots.read_points(path, sets=True), sets)
    np.save(path, np.asfortranarray(sets[0]))
    points, masses = ots.read_points(path, mass=2)
    assert points.dtype == np.float64
    assert_array_equal(np.column_stack([points, masses]), sets[0])

    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(ValueError, match="cut short"):
        ots.read_points(path)
    np.save(path, np.array([{}, {}]), allow_pickle=True)
    with pytest.raises(ValueError, match="not an NPY file of numbers"):
        ots.read_points(path)


def test_published_sets(data):
    path = data / "points" / "bnot_1024.txt"
    assert_array_equal(ots.read_points(path), np.loadtxt(path))
