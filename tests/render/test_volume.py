"""The cut-away picture of the cells of a volume."""

from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from PIL import Image
from scipy.spatial.transform import Rotation

import otsampling as ots
from otsampling.cli.app import run
from otsampling.render.compose import compose
from otsampling.render.samples import as_samples
from otsampling.render.style import style_of
from tests.solids import cuboid, joined

OCTANTS = (np.indices((2, 2, 2)).reshape(3, -1).T + 0.5) / 2
CUBE = ots.Target.box((0, 0, 0), (1, 1, 1))


def layers(result, **options):
    return {each.name: each for each in compose(as_samples(result), style_of(**options)).layers}


def covered(layer):
    """The area of a shading's lightest shade, which lies under all others."""
    rings = np.split(layer.paths.vertices, np.cumsum(layer.paths.run_sizes))
    shapes = [shapely.Polygon(ring) for ring in rings[: layer.paths.shape_sizes[0]]]
    return abs(sum(each.area * (1 if each.exterior.is_ccw else -1) for each in shapes))


def length(layer):
    return np.linalg.norm(np.diff(layer.paths.vertices.reshape(-1, 2, 2), axis=1), axis=2).sum()


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("view", [(1, 1, 1), (-1, 1, -1)])
def test_the_octant_nearest_the_viewer_is_cut_away(view, periodic):
    cube = ots.Target.box((0, 0, 0), (1, 1, 1), periodic=periodic)
    found = layers(ots.power_diagram(OCTANTS, target=cube), view=view)
    # Along a diagonal, a cube shows as a hexagon of area √3, and its octant as a quarter of that.
    assert covered(found["cut"]) == pytest.approx(3**0.5 / 4, rel=0.01)
    assert covered(found["domain"]) == pytest.approx(3 * 3**0.5 / 4, rel=0.01)


def test_the_parts_that_a_solid_cuts_a_face_into_leave_no_lines():
    solid = ots.Target.solid(*joined(cuboid(), cuboid((0.3, 0.2, 0.4), (0.1, 0.2, 0))))
    found = layers(ots.power_diagram([(0.4, 0.4, 0.4)], target=solid), view=(1, 1, 1))
    assert length(found["cells"]) == 0
    assert length(found["outline"]) == pytest.approx(9 * (2 / 3) ** 0.5, rel=0.01)


@pytest.mark.parametrize("decimals", [7, 8, 9, 10])
def test_faces_that_rounding_has_bent_leave_no_lines(decimals):
    vertices, faces = cuboid()
    turn = Rotation.from_rotvec((0.3, 0.5, 0.7))
    solid = ots.Target.solid(turn.apply(vertices).round(decimals), faces)
    found = layers(ots.power_diagram([(0, 0, 0)], target=solid), view=turn.apply((1, 1, 1)))
    assert length(found["cells"]) + length(found["outline"]) == pytest.approx(
        9 * (2 / 3) ** 0.5 / solid.frame.scale, rel=0.01
    )


def test_sites_are_marked_on_request_where_only_their_own_cell_covers_them():
    result = ots.power_diagram(OCTANTS, target=CUBE)
    assert not len(layers(result)["sites"].centers)
    found = layers(result, view=(0.01, 0.01, 1), barycenters=True)
    assert len(found["sites"].centers) == len(found["barycenters"].centers) == 4


def test_every_kind_of_picture_shows_the_cut(tmp_path):
    files = [tmp_path / f"a.{kind}" for kind in ("png", "svg", "pdf")]
    assert run(["sample", "-d", "3", "-n", "60", *(f"--output={file}" for file in files)]) == 0
    red, _, blue = np.asarray(Image.open(files[0]), int).T
    assert min((red > blue + 20).mean(), (blue > red + 20).mean()) > 0.05
    groups = [group.get("id") for group in ElementTree.parse(files[1]).getroot()]
    assert groups == ["domain", "cut", "cells", "outline", "sites"]
    result = ots.sample(20, CUBE, rng=0)
    assert "cut" in [each.get_gid() for each in ots.plot.cells(result).collections]
    assert ElementTree.fromstring(result._repr_svg_()).find("{*}image") is not None
