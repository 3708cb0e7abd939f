import numpy as np
import pytest
from numpy.testing import assert_array_equal

import otsampling as ots
from otsampling.formats.read.points import read_table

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
    "gtfs": "stop_id,stop_lat,stop_lon\n1,0.25,0.5\n2,-2,1.5\n3,40.75,3\n",
    "darwin core": "decimalLatitude,decimalLongitude\n0.25,0.5\n-2,1.5\n40.75,3\n",
    "utm": "Y_UTM,X_UTM,depth\n0.25,0.5,9\n-2,1.5,9\n40.75,3,9\n",
    "utm letters": "UTM_N,UTM_E\n0.25,0.5\n-2,1.5\n40.75,3\n",
    "joined words": "YCoord,XCoord\n0.25,0.5\n-2,1.5\n40.75,3\n",
    "german": "Hochwert;Rechtswert\n0,25;0,5\n-2;1,5\n40,75;3\n",
    "long units": "Lat (deg N) Lon (deg E)\n0.25 0.5\n-2 1.5\n40.75 3\n",
    "header in a comment, with spaces": "# lat lon\n0.25,0.5\n-2,1.5\n40.75,3\n",
    "header in a comment, introduced": "# columns: y x\n0.25 0.5\n-2 1.5\n40.75 3\n",
    "numbered label": "name,x,y\nA,0.5,0.25\n#2 Well,1.5,-2\nC,3,40.75\n",
    "numbered label first": "#1 Well,0.5,0.25\nB,1.5,-2\nC,3,40.75\n",
    "numbered comment": "x,y\n0.5,0.25\n#2 is lost, sadly\n1.5,-2\n#0.1,0.2\n3,40.75\n",
    "comment mark in a quoted cell": 'name,x,y\n"a\n# b",0.5,0.25\nc,1.5,-2\nd,3,40.75\n',
    "pandas with its index": ",0,1\n0,0.5,0.25\n1,1.5,-2\n2,3,40.75\n",
    "r": '"y" "x"\n"1" 0.25 0.5\n"2" -2 1.5\n"3" 40.75 3\n',
    "r without names": '"V1" "V2"\n"1" 0.5 0.25\n"2" 1.5 -2\n"3" 3 40.75\n',
    "r with commas": '"x","y"\n"a",0.5,0.25\n"b",1.5,-2\n"c",3,40.75\n',
    "south dakota": "state,x,y\nNY,0.5,0.25\nND,1.5,-2\nSD,3,40.75\n",
    "spaces in names": "site\tu\tv\nNorth gate\t0.5\t0.25\nB\t1.5\t-2\nDock 4\t3\t40.75\n",
    "a heading left empty": "name;;v\na;0,5;0,25\nb;1,5;-2\nc;3;40,75\n",
    "a brand": "name,x,y\nEsso,0.5,0.25\nTotal,1.5,-2\nShell,3,40.75\n",
    "a brand last": "name,x,y\nEsso,0.5,0.25\nShell,1.5,-2\nTotal,3,40.75\n",
    "a rating last": "id,rating,x,y\n1,Good,0.5,0.25\n2,Poor,1.5,-2\n3,Average,3,40.75\n",
    "a rating first": "id,rating,x,y\n1,Average,0.5,0.25\n2,Poor,1.5,-2\n3,Good,3,40.75\n",
    "a name left empty": "name,x,y\nA,0.5,0.25\nB,1.5,-2\n,3,40.75\n",
    "r without a header": '"1" 0.5 0.25\n"2" 1.5 -2\n"3" 3 40.75\n',
    "hemispheres": "LATITUDE,N/S,LONGITUDE,E/W\n0.25,N,0.5,E\n2,S,1.5,E\n40.75,N,3,E\n",
    "categories": "x,y,soil\n0.5,0.25,average\n1.5,-2,poor\n3,40.75,average\n",
    "geometry beside the axes": "WKT,x,y\nPOINT (1 2),0.5,0.25\n,1.5,-2\n,3,40.75\n",
    "attributes of a map": (
        "x,y,mass,power_weight,feature,X_,z,set,name\n"
        "0.5,0.25,1,0,0,7,7,a,b\n1.5,-2,1,0,1,7,7,b,c\n3,40.75,1,0,2,7,7,c,Total\n"
    ),
}


@pytest.mark.parametrize("text", SAME_POINTS.values(), ids=SAME_POINTS)
def test_tables_as_people_save_them(table, text):
    assert_array_equal(ots.read_points(table(text)), POINTS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2", [[1, 2]]),
        ("0,0\n1,0\n0,1\n1,1\n", [[0, 0], [1, 0], [0, 1], [1, 1]]),
        ("INDEX,LATITUDE,N/S,LONGITUDE,E/W,HEIGHT\n1,33.5,S,70.6,W,500\n", [[-70.6, -33.5]]),
        ("Latitude (°N),Longitude (°W)\n44.5,63.5\n", [[-63.5, 44.5]]),
        ("Latitude (°N),Longitude (°W)\n44.5,-63.5\n", [[-63.5, 44.5]]),
        ("Latitude (N/S),Longitude (E/W)\n44.5,63.5\n", [[63.5, 44.5]]),
        ("Name,Lat_S,Long_W\na,33.5,70.5\n", [[-70.5, -33.5]]),
        ("x\n1\n2.5\n", [[1], [2.5]]),
        ("x\n1,5\n2,5\n", [[1.5], [2.5]]),
        ("z,x,y\n3,1,2\n", [[1, 2, 3]]),
        ("x;y\n470.000,5;5.118.000\n1.000;2\n", [[470000.5, 5118000], [1000, 2]]),
        ('x,y\n"470,000.5","1,000"\n', [[470000.5, 1000]]),
        ("x;y\n470 000,5;1\u00a0000\n", [[470000.5, 1000]]),
        ("x;y\n1,234;5,678\n", [[1.234, 5.678]]),
        ("512,25 340,75\n", [[512.25, 340.75]]),
        ("u v\n512,25 340,75\n100,5 200,5\n", [[512.25, 340.75], [100.5, 200.5]]),
        ("0 1\n2 3\n", [[0, 1], [2, 3]]),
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
        ("name,x,y\nA,1,2\nB,3,4\n,4,6\n", 4),
        ("x,y\n1,2\n3,4\n3,4\n7,10\n", 5),
        ("name,x,y\nA,1,2\nB,3,4\nC,3,4\nИтого,7,10\n", 5),
        ("name,x,y\nA,1.5,2.5\nA,3.5,4.5\nA Total,5,7\nB,1,1\nB,2,2\n", 4),
        ("name;x;y\nA;1,5;2,5\nB;3,5;4,5\nErgebnis;5;7\n", 4),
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
        ("name,x,y\na,1,2\nb,3,4\nMean,2,3\nSD,1.4,1.4\n", 4),
        ("name,x,y\na,1,2\nb,3,4\nMin,1,2\nMax,3,4\n", 4),
        ("id,name,x,y\n1,a,0.1,0.2\n2,b,0.3,0.4\n,Total,0.4,0.6\n", 4),
        ("x,y,name\n1,2,a\n3,4,b\n4,6,Total (n=2)\n", 4),
        ("name,x,y\nTotal,4,6\na,1,2\nb,3,4\n", 2),
        ("name,x,y\na,1,2\nb,3,4\nMean,2,3\nSD,1,1\nSkew,0,0\n", 4),
        ("name,u,v\na,-,-\nb,1,2\n", 2),
        ("12,5 m;13,5 m\n", 1),
        ("name,x,y\na,1,2\n#b,3,4\n", 3),
        ("name x y\na 1 2\n#2 3 4\n", 3),
        ("a,0.5\nb,1.5,2\nc,3,4\n", 1),
        ("n/a,n/a\n1.5,2\n3,4\n", 1),
        ("oops,5\n1.5,2.5\n3,4\n", 1),
        ("name,u,v\na,,\nb,1,2\nc,3,4\n", 2),
        ("site name y x\na 1 2\nb 3 4\n", 2),
        pytest.param("x,y\n" + "0.1,0.2\n" * 1000 + "Total,200\n", 1002, id="total"),
    ],
)
def test_a_bad_row_is_named_by_its_line(table, text, line):
    with pytest.raises(ValueError, match=rf"points\.csv: line {line}[: ]"):
        ots.read_points(table(text))


@pytest.mark.parametrize("text", ["", "\n\n", "x,y\n", "# none\n", b"\x89PNG\0\1", "x,x,y\n1,2,3"])
def test_a_file_without_points_gets_one_line(table, text):
    with pytest.raises(ValueError, match=r"^\S*points\.csv: [^\n]+$"):
        ots.read_points(table(text))


@pytest.mark.parametrize(
    ("text", "option", "value", "expected"),
    [
        ("0,1\n0.25,0.5\n", "header", True, [[0.25, 0.5]]),
        ("0,1\n0.25,0.5\n", "header", False, [[0, 1], [0.25, 0.5]]),
        ("0;1;2\n4;5;6\n0;1;2\n", "header", True, [[4, 5, 6], [0, 1, 2]]),
        ("x\ty\n1.200\t950\n", "decimal", ",", [[1200, 950]]),
        ("1 250,2 500\n", "delimiter", ",", [[1250, 2500]]),
        ("Site 1\t0.5\t0.25\n", "delimiter", "\t", [[0.5, 0.25]]),
        ("1:2\n3:4\n", "delimiter", ":", [[1, 2], [3, 4]]),
        ("WKT,pop,area\nPOINT (1 2),30,4.5\n", "columns", ["pop", "area"], [[30, 4.5]]),
        ('at,pop,area\n"(59.9, 10.7)",30,4.5\n', "columns", [1, 2], [[30, 4.5]]),
        ("a_lat,a_lon,b_lat,b_lon\n1,2,3,4\n", "columns", ["b_lon", "b_lat"], [[4, 3]]),
        ("well_y,well_x\n1,2\n", "columns", [1, 0], [[2, 1]]),
        ("33.5,S,70.6,W\n", "columns", [2, 0], [[-70.6, -33.5]]),
        ('a,b,.geo\n3,4,"{""type"":""Point"",""coordinates"":[1,5]}"', "columns", [0, 1], [[3, 4]]),
        ("N,E\n1,2\n", "columns", ["E", "N"], [[2, 1]]),
        ("x,y\n1,2\n".encode("utf-16-le"), "encoding", "utf-16-le", [[1, 2]]),
        (
            "X;Y\n652\u00a0469,02;6\u00a0862\u00a0035,26\n".encode("cp1252"),
            "encoding",
            "cp1252",
            [[652469.02, 6862035.26]],
        ),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(table, text, option, value, expected):
    with pytest.raises(ValueError, match=f"(set|give) {option}"):
        ots.read_points(table(text))
    assert ots.read_points(table(text), **{option: value}).tolist() == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("512,25 340,75\n", [[512.25, 340.75]]),
        ("512,25 340\n", [[512.25, 340]]),
        ("0,5\n0,25\n", [[0.5], [0.25]]),
        ("u,v\n1,2\n", [[1, 2]]),
    ],
)
def test_a_decimal_comma_separates_no_cells_unless_a_header_shows_it(table, text, expected):
    assert ots.read_points(table(text), decimal=",").tolist() == expected


def test_text_columns_that_are_not_asked_for_are_ignored(table):
    path = table("x,y,set\n1,2,train\n3,4,test\n")
    assert ots.read_points(path, columns=["x", "y"]).tolist() == [[1, 2], [3, 4]]
    assert ots.read_points(path, columns=["x", "y"], sets=True).shape == (2, 1, 2)
    for mass in (False, None):
        assert ots.read_points(table("x,y,mass\n1,2,heavy\n"), mass=mass).tolist() == [[1, 2]]


@pytest.mark.parametrize("option", [{"delimiter": ", "}, {"encoding": "ansii"}, {"header": "x"}])
def test_a_bad_option_is_named(table, option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be"):
        ots.read_points(table("1,2\n"), **option)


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


def test_a_track_with_gaps_in_other_columns_has_no_summary(table):
    track = np.linspace((0, 0), (5, 9), 300).repeat(2, axis=0)
    text = "name,x,y\n" + "".join(f",{x!r},{y!r}\n" for x, y in track.tolist()[2:])
    assert_array_equal(ots.read_points(table(text)), track[2:])


def test_a_summary_with_mean_coordinates_and_a_total_mass(table):
    with pytest.raises(ValueError, match="line 4 sums up"):
        ots.read_points(table("name,x,y,mass\na,1,2,5\nb,3,4,5\nTotal,2,3,10\n"), mass=True)
