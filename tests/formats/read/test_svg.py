import gzip
import io
from math import pi
from pathlib import Path

import numpy as np
import pytest
import resvg_py
import shapely
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage

import otsampling as ots
from otsampling.targets.base import Page

LUMINANCE = (0.2126, 0.7152, 0.0722)
SQUARE = "M10 10h40v40h-40z"
RECT = '<rect x="10" y="10" width="40" height="40" {}/>'
OTHER = '<rect x="60" y="60" width="10" height="10" {}/>'
LINE = '<path d="M20 50H80" stroke="black" stroke-width="10" {}/>'
BEND = '<path d="M20 20H60V60" fill="none" stroke="black" stroke-width="10" {}/>'
FRAME = RECT.format('fill="none" stroke="black" stroke-width="4" {}')
SPOT = '<rect x="20" y="20" width="10" height="10" {}/>'
BACKDROP = '<rect width="100" height="100" fill="{}"/>'
FADE = '<{0} id="g" {1}><stop offset=".5"/><stop offset=".5" {2}/></{0}>'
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


STROKES = {
    "frame round a square": (FRAME.format("") + SPOT.format(""), 640 + 100),
    "circle on a white page": (
        BACKDROP.format("white")
        + '<circle cx="50" cy="50" r="30" fill="none" stroke="black" stroke-width="4"/>',
        240 * pi,
    ),
    "line": ('<line x1="10%" y1="10" x2="40" y2="50" stroke="red" stroke-width="2%"/>', 100),
    "square caps": (LINE.format('stroke-linecap="square"'), 700),
    "round caps": (LINE.format('style="stroke-linecap: round"'), 600 + 25 * pi),
    "miter": (BEND.format(""), 800),
    "miter past its limit": (BEND.format('stroke-miterlimit="1.41"'), 787.5),
    "bevel": (BEND.format('stroke-linejoin="bevel"'), 787.5),
    "round join": (BEND.format('stroke-linejoin="round"'), 775 + 6.25 * pi),
    "there and back": ('<path d="M20 50H80z" stroke="red" stroke-width="10"/>', 600),
    "dots, but no bare move": (
        '<path d="M20 20h0M50 50zM80 80" stroke="red" stroke-width="20" stroke-linecap="square"/>',
        800,
    ),
    "wider than its shape": (SPOT.format('fill="none" stroke="red" stroke-width="30"'), 1600),
    "dashes": (LINE.format('stroke-dasharray="15,10"'), 400),
    "odd dashes with an offset": (
        LINE.format('stroke-dasharray="25" stroke-dashoffset="-5"'),
        300,
    ),
    "dotted": (LINE.format('stroke-dasharray="0 25" stroke-linecap="square"'), 300),
    "dash round the start": (FRAME.format('stroke-dasharray="30 10" stroke-dashoffset="15"'), 480),
    "dashed circle": (
        '<circle cx="50" cy="50" r="30" fill="none" stroke="red" stroke-width="4" '
        'stroke-dasharray="50 999"/>',
        200,
    ),
    "stretched": (BEND.format('transform="scale(1.5 .5)"'), 600),
    "white stroke over a fill": (RECT.format('stroke="white" stroke-width="10"'), 900),
    "white stroke under a fill": (
        RECT.format('stroke="white" stroke-width="10" paint-order="stroke"'),
        1600,
    ),
    "clear stroke": (RECT.format('stroke="red" stroke-width="9" stroke-opacity="0"'), 1600),
    "markers": (
        '<marker id="m" markerWidth="4" markerHeight="2" refY="1" orient="auto-start-reverse">'
        '<path d="M0 0L4 1 0 2" fill="context-stroke"/></marker><path d="M30 30L60 70" '
        'stroke="red" stroke-width="4" marker-start="url(#m)" marker-end="url(#m)"/>',
        200 + 2 * 64,
    ),
    "markers alone": (
        '<marker id="m" markerUnits="userSpaceOnUse" viewBox="0 0 1 1" markerWidth="5" '
        'markerHeight="5" orient="auto"><rect width="3" height="3"/></marker>'
        '<polyline points="10 10 50 10 50 50 10 60" fill="none" style="marker:url(#m)"/>',
        100,
    ),
    "mask cut by a stroke": (
        f'<mask id="m">{BACKDROP.format("#fff")}<path d="M0 30H99" stroke="#000" '
        'stroke-width="5"/></mask>' + RECT.format('mask="url(#m)"'),
        1400,
    ),
    "bounding box without the stroke": (
        '<clipPath id="c" clipPathUnits="objectBoundingBox"><rect width="1" height="1"/></clipPath>'
        + FRAME.format('clip-path="url(#c)"'),
        1600 - 36**2,
    ),
}
TONES = {
    "white disc on black": (
        '<circle cx="50" cy="50" r="30"/><circle cx="50" cy="50" r="10" fill="white"/>',
        800 * pi,
    ),
    "inset backdrop": (
        '<rect x="5" y="5" width="90" height="90" fill="#fff"/>' + RECT.format(""),
        1600,
    ),
    "rounded backdrop": (
        '<rect width="100" height="100" rx="20" fill="#fff"/>' + RECT.format(""),
        1600,
    ),
    "white from CMYK": (RECT.format("") + SPOT.format('fill="#FEFEFE"'), 1500),
    "pale": (RECT.format('fill="#f5f5f5"') + OTHER.format('opacity=".05"'), 1700),
    "translucent white": (RECT.format("") + SPOT.format('fill="#fff" opacity=".7"'), 1600),
    "translucent white, repeated": (
        RECT.format("") + 3 * SPOT.format('fill="#fff" opacity=".9"'),
        1500,
    ),
    "translucent group": (
        f'<g opacity=".5">{RECT.format("")}' + SPOT.format('fill="#fff"') + "</g>",
        1500,
    ),
    "multiplied": (
        RECT.format("") + SPOT.format('fill="#fff" style="mix-blend-mode:multiply"'),
        1600,
    ),
    "dark mask": (
        '<mask id="m" fill="#444">' + SPOT.format("") + "</mask>" + RECT.format('mask="url(#m)"'),
        100,
    ),
    "gradient to white": (
        FADE.format("linearGradient", 'x2="1" y2="1"', 'stop-color="#fff"')
        + RECT.format('fill="url(#g)"'),
        800,
    ),
    "gradient to nothing, by a template": (
        FADE.format("radialGradient", "", 'stop-opacity="0"')
        + '<radialGradient id="h" xlink:href="#g" gradientUnits="userSpaceOnUse" cx="30" cy="30" '
        'r="20" gradientTransform="translate(0 -15) scale(1 1.5)"/>'
        + RECT.format('fill="url(#h)"'),
        150 * pi,
    ),
    "S after Q": ('<path d="M0 50Q30 140 60 50S90 50 90 50z"/>', 1800),
    "T after C": ('<path d="M0 50C0 100 50 100 50 50T90 50z"/>', 1500),
    "em": ('<g font-size="10"><rect width="2em" height="4ex"/></g>', 400),
    "em of em": (
        '<g font-size="10"><rect style="font-size:150%" width="2em" height="1em"/></g>',
        450,
    ),
}
BEYOND_RESVG = {
    "rgb with spaces": (BACKDROP.format("rgb(255 255 255)") + RECT.format(""), 1600),
    "rgb with alpha": (BACKDROP.format("rgb(0 0 0 / 0)") + RECT.format(""), 1600),
    **{
        white: (RECT.format("") + SPOT.format(f'style="--w:#fff;color:#fff;fill:{white}"'), 1500)
        for white in (
            "hsl(0 0% 100%)",
            "oklch(1 0 0)",
            "color(display-p3 1 1 1)",
            "light-dark(#fff, #000)",
            "#fff icc-color(cmyk, 0, 0, 0, 0)",
            "var(--w)",
            "var(--absent, rgb(255, 255, 255))",
            "currentColor",
        )
    },
    "off-white paper": (
        '<rect width="100" height="100" rx="20" fill="#f5f5f5"/>'
        + RECT.format("")
        + SPOT.format('fill="#f5f5f5"'),
        1500,
    ),
    "misspelt colour": (
        '<g fill="none">' + OTHER.format('fill="null" stroke="blak"') + "</g>" + RECT.format(""),
        1600,
    ),
    "keyword in capitals": (LINE.format('style="stroke-linecap: SQUARE"'), 700),
    "only white": (BACKDROP.format("white") + SPOT.format('fill="white"'), 100),
    "non-scaling": (
        BEND.format('transform="scale(1.5 .5)" vector-effect="non-scaling-stroke"'),
        800,
    ),
    "pathLength": (LINE.format('pathLength="4" stroke-dasharray="3 9"'), 450),
    "font shorthand": ('<rect style="font: 700 10px/2 serif" width="2em" height="1rem"/>', 320),
    "wider than its circle": (
        '<circle cx="50" cy="50" r="2" fill="none" stroke="red" stroke-width="20"/>',
        144 * pi,
    ),
    "marker within itself": (
        '<style>path { marker-end: url(#m) }</style><marker id="m" overflow="visible">'
        '<path d="M0 0h5v5h-5"/></marker><path d="M50 50h9"/>',
        25,
    ),
}


def rendered(path, width=600):
    """The tones that resvg shows on white paper."""
    png = resvg_py.svg_to_bytes(
        svg_path=str(path), background="white", width=width, dpi=96, skip_system_fonts=True
    )
    return np.asarray(Image.open(io.BytesIO(bytes(png))).convert("RGB")) @ LUMINANCE / 255


def disagreement(path, target, width=600):
    """The share of the inked pixels on which resvg differs from us, away from any edge."""
    is_ink = rendered(path, width) < 0.99
    left, bottom, right, top = target.page.bounds
    rows, columns = np.indices(is_ink.shape) + 0.5
    x = left + columns / is_ink.shape[1] * (right - left)
    y = top - rows / is_ink.shape[0] * (top - bottom)
    inside = shapely.contains_xy(target.outline, x, y)
    missed = ndimage.binary_erosion(is_ink, np.ones((3, 3))) & ~inside
    return np.sum(missed | (inside & ~ndimage.binary_dilation(is_ink))) / inside.sum()


SHOWN = AREAS | STROKES | TONES


@pytest.mark.parametrize(("body", "area"), SHOWN.values(), ids=SHOWN)
def test_the_domain_is_the_ink_that_a_viewer_shows(drawing, body, area):
    path = drawing(body)
    target = ots.read_target(path)
    assert target.area == pytest.approx(area, rel=2e-3 if "28.28" in body else 3e-4)
    assert disagreement(path, target) < 1e-3


@pytest.mark.parametrize(("body", "area"), BEYOND_RESVG.values(), ids=BEYOND_RESVG)
def test_areas_that_the_standard_gives(drawing, body, area):
    assert ots.read_target(drawing(body)).area == pytest.approx(area, rel=3e-4)


@pytest.mark.parametrize("seed", range(18))
def test_random_strokes_match_a_renderer(drawing, seed):
    rng = np.random.default_rng(seed)
    commands = rng.choice(["L{} {}", "Q{} {} {} {}", "A30 20 9 0 1 {} {}"], 5)
    data = "".join(command.format(*rng.uniform(15, 85, 4)) for command in commands)
    path = drawing(
        f'<path d="M50 50{data}{"z" * (seed % 2)}" fill="none" stroke="black" '
        f'stroke-linecap="{("butt", "round", "square")[seed % 3]}" '
        f'stroke-linejoin="{("miter", "round", "bevel")[seed // 3 % 3]}" '
        f'stroke-dasharray="{"none" if seed < 9 else "23 9 4"}" '
        f'stroke-width="{rng.uniform(1, 5)}" transform="matrix(1 .1 -.2 .8 9 0)"/>'
    )
    # Finely, since the renderer's antialiasing fills a gap between strokes under a pixel wide.
    assert disagreement(path, ots.read_target(path), width=1400) < 2e-3


EDITORS = sorted((Path(__file__).parent / "drawings").glob("*.svg"))


@pytest.mark.parametrize("path", EDITORS, ids=lambda path: path.stem)
def test_drawings_in_the_style_of_each_editor_match_a_renderer(path):
    assert disagreement(path, ots.read_target(path)) < 1e-3


def test_a_matplotlib_figure_matches_a_renderer(tmp_path):
    figure, x = Figure((3, 2)), np.linspace(0, 6, 40)
    ax = figure.add_subplot()
    ax.plot(x, np.sin(x), "--", label="sine")
    ax.plot(x[::4], np.cos(x[::4]), "o-", markerfacecolor="white", label="cosine")
    ax.fill_between(x, -1, np.sin(x) / 4 - 0.7, alpha=0.3)
    ax.legend()
    figure.savefig(path := tmp_path / "figure.svg")
    assert disagreement(path, ots.read_target(path)) < 2e-3


def test_files_from_editors_match_a_renderer(data):
    for path in sorted((data / "svg").glob("*.svg")):
        if path.name != "inkscape_card_mm.svg":
            assert disagreement(path, ots.read_target(path)) < 1e-3, path.name


def test_hairlines_cover_as_much_as_in_a_renderer(data):
    path = data / "svg" / "inkscape_card_mm.svg"
    cover = 1 - rendered(path, width=4000).mean()
    assert ots.read_target(path).area == pytest.approx(85 * 55 * cover, rel=0.1)


def test_a_non_scaling_stroke_is_measured_on_the_screen(drawing):
    body = LINE.format('vector-effect="non-scaling-stroke"')
    path = drawing(body, 'width="400" height="400" viewBox="0 0 100 100"')
    assert ots.read_target(path).area == 150


def test_a_compressed_drawing(drawing, tmp_path):
    packed = gzip.compress(drawing(RECT.format("")).read_bytes())
    (path := tmp_path / "a.svgz").write_bytes(packed)
    assert ots.read_target(path).area == 1600
    path.write_bytes(packed[:-20])
    with pytest.raises(ValueError, match="cut short"):
        ots.read_target(path)


@pytest.mark.parametrize("extension", ["svg", "png"])
@pytest.mark.parametrize("aspect", ["xMidYMid", "xMinYMin", "xMaxYMax slice", "none"])
def test_a_picture_overlays_a_source_that_is_fitted_to_its_page(drawing, aspect, extension):
    page = f'width="200" height="100" viewBox="-5 -20 80 90" preserveAspectRatio="{aspect}"'
    source = drawing(RECT.format(""), page)
    output = source.with_name(f"cells.{extension}")
    ots.save(ots.power_diagram([[30, 15]], target=ots.read_target(source)), output)
    expected = rendered(source) < 0.99
    if extension == "svg":
        found = rendered(output) < 0.99
    else:
        image = Image.open(output).convert("L")
        assert image.width / image.height == pytest.approx(2, rel=2e-3)
        found = np.asarray(image.resize(expected.shape[::-1])) < 250
    for axis in (0, 1):
        assert np.sum(found.any(axis) != expected.any(axis)) <= 8


def test_coordinates_are_user_units_with_y_up(drawing):
    page = 'width="50mm" height="100mm" viewBox="-10 5 100 200"'
    target = ots.read_target(drawing(RECT.format(""), page))
    assert target.bounds == (10, 160, 50, 200)
    assert target.page == Page((-10, 5, 90, 205), "50mm", "100mm")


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
    assert (target.page, target.area) == (Page(*expected), 1600)


def test_white_sets_the_tone_from_which_paint_is_paper(drawing):
    path = drawing(RECT.format("") + SPOT.format('fill="#ccc"') + OTHER.format('opacity=".1"'))
    areas = [ots.read_target(path, white=white).area for white in (None, 0.85, 0.8)]
    assert areas == [1700, 1600, 1500]


def test_the_background_of_the_page_is_painted_first(drawing):
    path = drawing(RECT.format('fill="white"'), PAGE + ' style="background-color: navy"')
    assert ots.read_target(path).area == 8400


def test_white_and_black_erase_and_ink_in_order(drawing):
    squares = (
        f'<rect width="{side}" height="{side}" fill="{"black" if side % 20 else "white"}"/>'
        for side in range(70, 0, -10)
    )
    area = 70**2 - 60**2 + 50**2 - 40**2 + 30**2 - 20**2 + 10**2
    assert ots.read_target(drawing("".join(squares))).area == area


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
    with pytest.raises(ValueError, match="style sheet, which is never loaded"):
        ots.read_target(styled)
    linked = drawing(RECT.format(""), prolog='<?xml-stylesheet href="hide.css"?>')
    with pytest.raises(ValueError, match="style sheet, which is never loaded"):
        ots.read_target(linked)


DOUBLING = '<path id="0" d="M0 0h1v1"/>' + "".join(
    f'<g id="{k + 1}"><use href="#{k}"/><use href="#{k}"/></g>' for k in range(40)
)
REFUSED = {
    "live text, 'Acme'; convert": RECT.format("") + "<text><tspan>Acme</tspan></text>",
    "live text, 'Outlined'": '<text fill="none" stroke="red">Outlined</text>',
    "draws nothing": RECT.format('fill="none"'),
    "covered by white": SPOT.format("") + RECT.format('fill="white"'),
    "has a filter": '<filter id="f"/>' + RECT.format('filter="url(#f)"'),
    "filter: 'invert": RECT.format('style="filter: invert(1)"'),
    "more than a blur": (
        '<filter id="f"><feOffset dx="9"/><feGaussianBlur/></filter>'
        + RECT.format('filter="url(#f)"')
    ),
    "rule '@media": "<style>@media (min-width: 9px) {rect {fill: none}}</style>" + RECT.format(""),
    "rule '@supports": "<style>@supports (x: 0) {rect {fill: none}}</style>" + RECT.format(""),
    "rule 'rect:odd": "<style>rect:odd {fill: none}</style>" + RECT.format(""),
    "rule 'rect": "<style>svg {rect {fill: none}}</style>" + RECT.format(""),
    "blend mode 'screen'": RECT.format('style="mix-blend-mode: screen"'),
    "colour 'color-mix": RECT.format('fill="color-mix(in srgb, red, blue)"'),
    "stroke is a pattern": '<pattern id="p"/>' + RECT.format('stroke="url(#p)"'),
    "number of dashes": LINE.format('stroke-dasharray="1e-9"'),
    "stroke-linejoin is 'arcs'": BEND.format('stroke-linejoin="arcs"'),
    "gradient that repeats": FADE.format(
        "linearGradient", 'spreadMethod="repeat"', 'stop-opacity="0"'
    )
    + RECT.format('fill="url(#g)"'),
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


@pytest.mark.parametrize("fill", ["#ffff66", "#ffffcc", "#ccffff", "#f5f5f5"])
@pytest.mark.parametrize(
    ("shape", "area"),
    [('circle cx="50" cy="50" r="45"', 2025 * pi), ('path d="M5 5H95L80 95H20z"', 6750)],
)
def test_a_large_pale_shape_is_ink(drawing, fill, shape, area):
    path = drawing(f'<{shape} fill="{fill}"/><circle cx="35" cy="40" r="5"/>')
    assert ots.read_target(path).area == pytest.approx(area, rel=1e-3)


def test_a_pale_panel_is_paper_or_ink_as_white_says(drawing):
    panel = '<rect x="10" y="10" width="80" height="80" fill="#f5f5f5"/>'
    assert ots.read_target(drawing(panel)).area == 6400
    path = drawing(panel + SPOT.format(""))
    with pytest.raises(ValueError, match="paper or ink; set white"):
        ots.read_target(path)
    assert [ots.read_target(path, white=white).area for white in (0.95, 0.99)] == [100, 6400]


@pytest.mark.parametrize(
    "head",
    [
        '<filter id="f"><feDropShadow dx="2"/></filter>',
        '<filter id="f"><feGaussianBlur stdDeviation="1"/></filter>',
        '<filter id="f"><feOffset in="SourceAlpha" dx="2"/><feMerge><feMergeNode/>'
        '<feMergeNode in="SourceGraphic"/></feMerge></filter>',
        '<filter id="f"><feFlood result="a"/><feBlend in="SourceGraphic" in2="a" result="b"/>'
        '<feGaussianBlur in="b"/></filter>',
        "<style>rect {filter: drop-shadow(1px 1px rgb(0 0 0 / .5)) blur(1px)}</style>",
        "<style>@import url(fonts.css); @media (min-width: 9px) {.absent {fill: none}}</style>",
        "<style>@media (prefers-color-scheme: dark) {rect {fill: none}} a:odd {cursor: x}</style>",
    ],
)
def test_what_leaves_a_shape_its_own_ink(drawing, head):
    assert ots.read_target(drawing(head + RECT.format('filter="url(#f)"'))).area == 1600
