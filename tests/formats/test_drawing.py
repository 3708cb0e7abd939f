import io
import shutil
import subprocess
from math import pi

import numpy as np
import pytest
import shapely
from PIL import Image

import otsampling as ots

SQUARE = "M10 10h40v40h-40z"
RECT = '<rect x="10" y="10" width="40" height="40" {}/>'
OTHER = '<rect x="60" y="60" width="10" height="10" {}/>'
PAGE = 'width="100" height="100"'


@pytest.fixture
def drawing(tmp_path):
    def write(body, page=PAGE, prolog=""):
        path = tmp_path / "drawing.svg"
        path.write_text(
            f'{prolog}<svg xmlns="http://www.w3.org/2000/svg" '
            f'xmlns:xlink="http://www.w3.org/1999/xlink" {page}>{body}</svg>'
        )
        return path

    return write


AREAS = {
    "circle": ('<circle cx="50" cy="50" r="20"/>', 400 * pi),
    "ellipse": ('<ellipse cx="50" cy="40" rx="30" ry="10"/>', 300 * pi),
    "rounded": (RECT.format('rx="10"'), 1200 + 100 * pi),
    "units": ('<rect width="0.5in" height="25%"/><rect y="50" width="3pt" height="1pc"/>', 1264),
    "polyline": ('<polyline points="0,0 40,0 0,30"/>', 600),
    "parabola": ('<path d="M0 0Q30 90 60 0"/>', 1800),
    "cubic": ('<path d="M0 0C0 50 50 50 50 0z"/>', 1500),
    "smooth": ('<path d="M0 50q15-30 30 0t30 0z"/>', 600),
    "packed arc flags": ('<path d="M10 50a20 20 0 1140 0 20 20 0 11-40 0"/>', 400 * pi),
    "arc too small for its chord": ('<path d="M10 50A1 1 0 0 1 50 50z"/>', 200 * pi),
    "arc without a radius": ('<path d="M10 10A0 5 0 0 1 50 10V50z"/>', 800),
    "turned arc": ('<path d="M30 30a28.2843 10 45 0 0 40 40z"/>', 141.42 * pi),
    "skewed circle": (
        '<circle cx="20" cy="30" r="15" transform="skewX(40) scale(1 2)"/>',
        450 * pi,
    ),
    "turned": (f'<g transform="rotate(30 28 32)">{RECT.format("")}</g>', 1600),
    "flattened": (RECT.format("") + OTHER.format('transform="scale(0)"'), 1600),
    "nonzero, same way": (f'<path d="{SQUARE}M20 20h10v10h-10z"/>', 1600),
    "nonzero, other way": (f'<path d="{SQUARE}M20 20v10h10v-10z"/>', 1500),
    "evenodd": (f'<g fill-rule="evenodd"><path d="{SQUARE}M20 20h10v10h-10z"/></g>', 1500),
    "bow tie": ('<path d="M0 0L40 40V0L0 40z"/>', 800),
    "going on after z": ('<path d="M20 20h20v20zh-20v-20z"/>', 400),
    "overlap": (RECT.format('fill="red"') + RECT.format('transform="translate(20)"'), 2400),
    "off the page": ('<rect x="-50" y="90" width="100" height="100"/>', 500),
    "use": (
        f'<use xlink:href="#a" x="50"/><use href="#a" y="50" fill="none"/><defs>'
        f'<path id="a" d="{SQUARE}"/></defs>',
        1600,
    ),
    "symbol": (
        '<symbol id="a" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1"/></symbol>'
        '<use href="#a" x="10" width="40" height="60"/>',
        400 * pi,
    ),
    "nested svg": (
        '<svg x="10" width="40" height="20" viewBox="0 0 4 4" preserveAspectRatio="xMinYMax slice">'
        '<rect y="1" width="3" height="2"/></svg>',
        300,
    ),
    "hidden": (
        RECT.format("")
        + "".join(
            OTHER.format(way)
            for way in ('display="none"', 'visibility="hidden"', 'opacity="0"', 'fill-opacity="0"')
        )
        + OTHER.format('style="fill: transparent"')
        + "".join(f"<{tag}>{OTHER.format('')}</{tag}>" for tag in ("marker", "mask", "symbol"))
        + '<text display="none">draft</text><text> </text>',
        1600,
    ),
    "visible within hidden": (
        f'<g visibility="hidden">{OTHER.format("")}<path visibility="visible" d="{SQUARE}"/></g>',
        1600,
    ),
    "css by weight, not order": (
        RECT.format('id="a" class="b" fill="none"')
        + OTHER.format('class="b c"')
        + "<style>#a { fill: red } /* } */ svg > .b { fill: none } rect { fill: blue }</style>",
        1600,
    ),
    "css important": (
        "<style>.c { fill: none !important } @media print { rect { display: none } }</style>"
        + RECT.format("")
        + OTHER.format('class="c" style="fill:red"'),
        1600,
    ),
    "gradient": (
        '<linearGradient id="g"><stop/><stop offset="1" stop-color="red"/></linearGradient>'
        + RECT.format('fill="url(#g)"')
        + OTHER.format('fill="url(#absent)"'),
        1600,
    ),
    "clip": (
        '<clipPath id="c"><circle r="20" fill="none"/></clipPath><g transform="translate(30 30)" '
        'clip-path="url(#c)"><rect width="50" height="50"/></g>',
        100 * pi,
    ),
    "clip by bounding box": (
        '<clipPath id="c" clipPathUnits="objectBoundingBox"><path d="M0 0H1L0 1"/></clipPath>'
        + RECT.format('clip-path="url(#c)"'),
        800,
    ),
    "mask": (
        '<mask id="m"><rect width="40" height="100" fill="#fff"/><circle cx="25" cy="25" r="5"/>'
        "</mask>" + RECT.format('mask="url(#m)"'),
        1200 - 25 * pi,
    ),
    "mask with a region": (
        '<mask id="m" maskUnits="userSpaceOnUse" x="0" y="0" width="20" height="100">'
        '<rect width="100" height="100" fill="white"/></mask>' + RECT.format('mask="url(#m)"'),
        400,
    ),
    "switch": (
        f'<switch><foreignObject requiredExtensions="x"/><path d="{SQUARE}"/>{OTHER.format("")}'
        "</switch>",
        1600,
    ),
}


def disagreement(path, target):
    """The share of the filled area on which rsvg-convert, with no strokes, differs from us."""
    if not shutil.which("rsvg-convert"):
        pytest.skip("rsvg-convert is not installed")
    text = path.read_text().replace("</svg>", "<style>* { stroke: none !important }</style></svg>")
    command = ["rsvg-convert", "--width", "500", "--keep-aspect-ratio"]
    png = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    alpha = np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))[..., 3]
    left, bottom, right, top = target.page.bounds
    rows, columns = np.indices(alpha.shape) + 0.5
    x = left + columns / alpha.shape[1] * (right - left)
    y = top - rows / alpha.shape[0] * (top - bottom)
    inside = shapely.contains_xy(target.outline, x, y)
    return np.sum(np.where(inside, alpha == 0, alpha == 255)) / inside.sum()


@pytest.mark.parametrize(("body", "area"), AREAS.values(), ids=AREAS)
def test_the_domain_is_what_a_viewer_fills(drawing, body, area):
    path = drawing(body)
    target = ots.read_target(path)
    assert target.area == pytest.approx(area, rel=2e-3 if "28.28" in body else 3e-4)
    assert disagreement(path, target) < 1e-3


def test_files_from_editors_match_a_renderer(data):
    for path in sorted((data / "svg").glob("*.svg")):
        if path.name == "inkscape_card_mm.svg":
            with pytest.raises(ValueError, match=r"nothing in it is filled.*Stroke to Path"):
                ots.read_target(path)
        else:
            assert disagreement(path, ots.read_target(path)) < 1e-3, path.name


def test_coordinates_are_user_units_with_y_up(drawing):
    page = 'width="50mm" height="100mm" viewBox="-10 5 100 200"'
    target = ots.read_target(drawing(RECT.format(""), page))
    assert target.bounds == (10, 160, 50, 200)
    assert target.page == ((-10, 5, 90, 205), "50mm", "100mm")


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ('width="1in" height="2in"', ((0, 0, 96, 192), "1in", "2in")),
        ('width="100%" height="100%" viewBox="0 0 60 80"', ((0, 0, 60, 80), None, None)),
        ('width="1in" viewBox="0,0,60,120"', ((0, 0, 60, 120), "1in", "192")),
        ("", ((0, 0, 50, 50), None, None)),
    ],
)
def test_pages(drawing, page, expected):
    target = ots.read_target(drawing(RECT.format(""), page))
    assert (target.page, target.area) == (expected, 1600)


def test_white_is_filled_unless_it_is_the_paper(drawing):
    spot = '<rect x="20" y="20" width="10" height="10" fill="#fff"/>'
    path = drawing('<rect width="100%" height="100%" fill="white"/>' + RECT.format("") + spot)
    assert ots.read_target(path).area == 1600
    assert ots.read_target(path, white=1).area == 1500
    assert ots.read_target(drawing(spot)).area == 100


def test_white_and_black_erase_and_ink_in_order(drawing):
    squares = (
        f'<rect width="{side}" height="{side}" fill="{"black" if side % 20 else "white"}"/>'
        for side in range(70, 0, -10)
    )
    area = 70**2 - 60**2 + 50**2 - 40**2 + 30**2 - 20**2 + 10**2
    assert ots.read_target(drawing("".join(squares)), white=1).area == area


def test_a_scribble_is_refused_but_a_long_outline_that_crosses_once_is_not(drawing):
    def polygon(points):
        return drawing(f'<polygon points="{" ".join(map(str, points.ravel()))}"/>')

    with pytest.raises(ValueError, match="crosses itself more than 200,000 times"):
        ots.read_target(polygon(100 * np.random.default_rng(0).random((2000, 2))))
    angles = np.linspace(0, 2 * pi, 2000)
    eight = 50 + 30 * np.column_stack([np.cos(angles), np.sin(2 * angles)])
    assert ots.read_target(polygon(eight)).area == pytest.approx(8 / 3 * 30**2, rel=1e-4)


def test_entities_of_an_illustrator_doctype(drawing):
    prolog = (
        '<?xml version="1.0"?><!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd" '
        '[<!ENTITY st0 "fill:none;">]>'
    )
    path = drawing(RECT.format("") + OTHER.format('style="&st0;"'), prolog=prolog)
    assert ots.read_target(path).area == 1600


def test_nothing_outside_the_file_is_loaded(drawing, tmp_path):
    (tmp_path / "more.xml").write_text(OTHER.format('id="a"'))
    (tmp_path / "hide.css").write_text("rect { fill: none }")
    prolog = f'<!DOCTYPE svg [<!ENTITY more SYSTEM "{(tmp_path / "more.xml").as_uri()}">]>'
    with pytest.raises(ValueError, match="undefined entity"):
        ots.read_target(drawing("&more;", prolog=prolog))
    with pytest.raises(ValueError, match="never loaded"):
        ots.read_target(drawing('<use href="more.xml#a"/>'))
    styled = drawing('<style>@import url("hide.css");</style>' + RECT.format(""))
    assert ots.read_target(styled).area == 1600


DOUBLING = '<path id="0" d="M0 0h1v1"/>' + "".join(
    f'<g id="{k + 1}"><use href="#{k}"/><use href="#{k}"/></g>' for k in range(40)
)
REFUSED = {
    "live text, 'Acme'; convert": RECT.format("") + "<text><tspan>Acme</tspan></text>",
    "Stroke to Path": RECT.format('fill="none" stroke="black"'),
    "shows an image": '<image href="photo.png" width="9" height="9"/>',
    "pattern": '<pattern id="p"/>' + RECT.format('fill="url(#p)"'),
    "path 'logo'.*near.*oops": '<path id="logo" d="M0 0H9V9 oops H0"/>',
    "cut short": '<path d="M0 0H9V9C1 2 3"/>',
    "transform 'spin": RECT.format('transform="spin(3)"'),
    "not a length": '<circle r="big"/>',
    "infinite": '<path d="M0 0H1e999V9"/>',
    "off the page": RECT.format('transform="translate(500)"'),
    "refers to itself": '<g id="a"><use href="#a"/></g>',
    "number of elements": DOUBLING,
    "nested too deeply": "<g>" * 5000 + "</g>" * 5000,
    "mismatched tag": "<g>",
}


@pytest.mark.parametrize(("message", "body"), REFUSED.items(), ids=REFUSED)
def test_what_cannot_be_honoured_is_refused(drawing, message, body):
    with pytest.raises(ValueError, match=message):
        ots.read_target(drawing(body))
