import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms
from PIL.PngImagePlugin import PngInfo

import otsampling as ots
from otsampling.formats.read.image.density import read_density

RAMP = np.array([[0, 128, 255]], np.uint8)
INK = [[1, 1 - 0.2158605, 0]]  # the sRGB tone 128 reflects 21.6% of the light


@pytest.fixture
def saved(tmp_path):
    def save(image, name="a.png", **options):
        image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
        image.save(tmp_path / name, **options)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        *[(mode, "a.PNG") for mode in ("L", "LA", "P", "RGB", "RGBA")],
        *[("CMYK", "a.tif"), ("P", "a.gif"), ("RGB", "a.bmp"), ("L", "a.pgm"), ("F", "a.tif")],
    ],
)
def test_ink_follows_the_tone_in_every_mode(saved, mode, name):
    ink = read_density(saved(Image.fromarray(RAMP).convert(mode), name))
    assert_allclose(ink, INK, atol=1e-6)
    assert ink[0, 2] == 0


def test_colours_count_by_luminance(saved):
    primaries = 255 * np.eye(3, dtype=np.uint8)[None]
    assert_allclose(read_density(saved(primaries)), [[0.7874, 0.2848, 0.9278]], atol=1e-6)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
def test_sixteen_bits_keep_their_tones(saved, name):
    ink = read_density(saved(np.array([[0, 128 * 257, 65535, 40000, 40001]], np.uint16), name))
    assert_allclose(ink[:, :3], INK, atol=1e-6)
    assert ink[0, 3] > ink[0, 4] > 0


def test_eight_bit_values_in_a_sixteen_bit_file(saved):
    assert_allclose(read_density(saved(RAMP.astype(np.uint16), "a.tif")), INK, atol=1e-6)


def test_a_sixteen_bit_scan_in_which_zero_is_white(saved):
    path = saved(65535 - 257 * RAMP.astype(np.uint16), "a.tif", tiffinfo={262: 0})
    assert_allclose(read_density(path), INK, atol=1e-6)


def test_transparency(saved):
    black = np.zeros((1, 3, 4), np.uint8)
    black[..., 3] = [255, 51, 0]
    assert_allclose(read_density(saved(black)), [[1, 0.2, 0]], atol=1e-6)
    for image in (RAMP, RAMP.astype(np.uint16) * 257, Image.fromarray(RAMP).convert("P")):
        assert_allclose(read_density(saved(image, transparency=0)), [[0, INK[0][1], 0]], atol=1e-6)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_a_phone_photo_stands_upright(saved, name):
    pixels = np.full((16, 32), 255, np.uint8)
    pixels[:8, :8] = 0
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned a quarter clockwise, which brings the black to the top right
    target = ots.read_target(saved(pixels, name, exif=exif))
    assert target.bounds == target.page.bounds == (0, 0, 16, 32)
    assert_allclose(target.pdf([[12, 28], [4, 28], [12, 4]]), [1 / 64, 0, 0], atol=1e-4)


def test_tone_options(saved):
    path = saved(RAMP)
    assert_allclose(read_density(path, invert=True), 1 - np.array(INK), atol=1e-6)
    assert_allclose(read_density(path, gamma=2), np.square(INK), atol=1e-6)
    assert_array_equal(read_density(path, white=128 / 255), [[1, 0, 0]])
    assert_array_equal(read_density(path, white=127 / 255, invert=True), [[0, 0, 1]])
    for options in ({"gamma": 0}, {"gamma": np.nan}, {"white": 0}, {"white": 240}):
        with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
            read_density(path, **options)


def test_an_image_as_the_density_of_a_domain(saved, meshes):
    path = saved(np.array([[0, 0], [255, 0]], np.uint8))
    target = ots.read_target(meshes / "l_shape.obj", density=path)
    assert_allclose(target.pdf([[0.25, 0.75], [0.25, 0.25], [0.75, 0.75]]), [2, 0, 0])


def test_blank_short_and_oversized_images(saved):
    with pytest.raises(ValueError, match="all white or transparent"):
        ots.read_target(saved(RAMP[:, 2:]))

    path = saved(np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8))
    whole = path.read_bytes()
    path.write_bytes(whole[:2000])
    with pytest.raises(ValueError, match="cut short"):
        ots.read_target(path)

    for side in (13_000, 100_000):
        header = b"IHDR" + struct.pack(">II", side, side) + whole[24:29]
        path.write_bytes(whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:])
        with pytest.raises(ValueError, match="past the limit"):
            ots.read_target(path)


def ink_of(tone):
    return 1 - np.where(tone <= 0.04045, tone / 12.92, ((tone + 0.055) / 1.055) ** 2.4)


TONES = np.linspace(0, 1, 256)[None]


@pytest.mark.parametrize(("white", "peak"), [(1, 1.02), (1, 1.3), (1, 60), (255, 1.02), (12, 1)])
def test_floating_point_values_past_white(saved, white, peak):
    values = (white * np.c_[TONES, peak]).astype(np.float32)
    assert_allclose(read_density(saved(values, "a.tif")), np.c_[ink_of(TONES), 0], atol=1e-6)


@pytest.mark.parametrize(
    ("bits", "name"), [(10, "a.tif"), (12, "a.tif"), (14, "a.tif"), (12, "a.png"), (12, "a.pgm")]
)
def test_a_cameras_values_in_a_sixteen_bit_file(saved, bits, name):
    values = np.rint(0.9 * TONES * 2**bits).astype(np.uint16)
    ink = read_density(saved(values, name), bits=bits)
    assert_allclose(ink, ink_of(values / (2**bits - 1)), atol=1e-6)


@pytest.mark.parametrize("lightest", [200, 4000, 16000])
@pytest.mark.parametrize("name", ["a.png", "a.pgm"])
def test_a_stated_white_holds_for_a_dark_picture(saved, name, lightest):
    values = np.array([[0, lightest]], np.uint16)
    assert_allclose(read_density(saved(values, name)), ink_of(values / 65535), atol=1e-6)


def test_a_dark_tiff_needs_its_range_stated(saved):
    values = np.array([[0, 4000]], np.uint16)
    with pytest.raises(ValueError, match="set bits to 16 or 12"):
        ots.read_target(saved(values, "a.tif"))
    dark = ots.read_target(saved(values, "a.tif"), bits=16).pdf([[0.5, 0.5], [1.5, 0.5]])
    assert_allclose(dark / dark[0], ink_of(values / 65535)[0], atol=1e-6)
    stated = saved(values, "a.tif", tiffinfo={281: 4095})
    assert_allclose(read_density(stated), ink_of(values / 4095), atol=1e-6)


def test_a_dark_picture_widened_to_sixteen_bits_stays_dark(saved):
    values = 257 * np.arange(60, dtype=np.uint16)[None]
    assert_allclose(read_density(saved(values, "a.tif")), ink_of(values / 65535), atol=1e-6)


def tiff(values, compressed=False):
    """One row of unsigned samples, of kinds that Pillow cannot write."""
    _, width, samples = values.shape
    body = zlib.compress(values.tobytes()) if compressed else values.tobytes()
    tags = {256: width, 257: 1, 258: 8 * values.itemsize, 259: 8 if compressed else 1}
    tags |= {262: 1 + (samples > 1), 273: 8, 277: samples, 279: len(body)}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    head = struct.pack("<2sHI", b"II", 42, 8 + len(body))
    return head + body + struct.pack("<H", len(tags)) + entries + bytes(4)


def png(values):
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", values.shape[1], 1, 16, 2),
        b"IDAT" + zlib.compress(b"\0" + values.astype(">u2").tobytes()),
        b"IEND",
    ]
    framed = [struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize("write", [png, tiff, lambda values: tiff(values, compressed=True)])
def test_narrow_values_in_sixteen_bit_colour(tmp_path, write, bits):
    values = np.rint(TONES[..., None] * [2**bits - 1, 2**bits - 1, 0]).astype("<u2")
    (tmp_path / "a").write_bytes(write(values))
    ink = read_density(tmp_path / "a", bits=bits if write is png else None)
    assert_allclose(ink, 0.9278 * ink_of(TONES) + 0.0722, atol=1e-6)


def test_unsigned_thirty_two_bits(tmp_path):
    (tmp_path / "a.tif").write_bytes(tiff((TONES[..., None] * (2**32 - 1)).astype("<u4")))
    assert_allclose(read_density(tmp_path / "a.tif"), ink_of(TONES), atol=1e-6)


def ramp(mode):
    levels = np.arange(256)[None]
    if mode == "I;16":
        return Image.fromarray((257 * levels).astype(np.uint16))
    return Image.fromarray(levels.astype(np.uint8)).convert(mode)


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "I;16"])
@pytest.mark.parametrize(
    ("gamma", "is_srgb", "ink"),
    [
        (1, False, 1 - TONES),
        (0.5, False, 1 - TONES**2),
        (0.45455, False, ink_of(TONES)),
        (1, True, ink_of(TONES)),
    ],
)
def test_the_gamma_of_a_png(saved, mode, gamma, is_srgb, ink):
    info = PngInfo()
    info.add(b"gAMA", struct.pack(">I", round(gamma * 1e5)))
    if is_srgb:
        info.add(b"sRGB", b"\0")
    assert_allclose(read_density(saved(ramp(mode), pnginfo=info)), ink, atol=1e-6)


def profile(space, gamma, primaries=()):
    """An ICC profile with one power for its curve."""

    def xyz(*values):
        return b"XYZ " + struct.pack(">4x3i", *(round(65536 * value) for value in values))

    curve, white = b"curv" + struct.pack(">4xIH2x", 1, round(256 * gamma)), xyz(0.9642, 1, 0.8249)
    tags = {b"wtpt": white} | {b"%cTRC" % c: curve for c in (b"rgb" if primaries else b"k")}
    tags |= {b"%cXYZ" % c: xyz(*each) for c, each in zip(b"rgb", primaries, strict=False)}
    table, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, data in tags.items():
        table += struct.pack(">4sII", name, start + len(body), len(data))
        body += data
    head = struct.pack(">I4xI", start + len(body), 0x02100000) + b"mntr" + space + b"XYZ "
    head = (head + bytes(12) + b"acsp").ljust(68, b"\0") + white[8:]
    return head.ljust(128, b"\0") + table + body


ADOBE_RGB = [(0.6097, 0.3111, 0.0195), (0.2053, 0.6257, 0.0609), (0.1492, 0.0632, 0.7445)]


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("mode", ["L", "LA", "I;16", "P", "RGB", "RGBA"])
def test_the_curve_of_a_profile(saved, mode, name):
    icc = profile(b"GRAY", 1) if mode[0] in "LI" else profile(b"RGB ", 1, ADOBE_RGB)
    ink = read_density(saved(ramp(mode), name, icc_profile=icc))
    assert_allclose(ink, 1 - TONES, atol=0.006)
    assert ink[0, -1] == 0


def test_the_primaries_of_a_profile(saved):
    pink = np.array([[[204, 102, 102, 51]]], np.uint8)
    ink = read_density(saved(pink, icc_profile=profile(b"RGB ", 1, ADOBE_RGB)))
    luminance = np.dot([0.2974, 0.6273, 0.0753], [0.8, 0.4, 0.4])
    assert_allclose(ink, 0.2 * (1 - luminance), atol=0.001)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_profile_that_is_srgb_or_damaged_changes_nothing(saved, mode):
    for icc in (ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), b"damaged"):
        ink = read_density(saved(ramp(mode), "a.tif", icc_profile=icc))
        assert_allclose(ink, ink_of(TONES), atol=1e-6)


@pytest.mark.parametrize("name", ["a.jfif", "a.JPE", "a.pbm", "a.pnm"])
def test_other_extensions_of_the_same_formats(saved, name):
    assert ots.read_target(saved(Image.new("1", (3, 2)), name)).bounds == (0, 0, 3, 2)


def test_bits_is_refused_for_eight_bits(saved):
    with pytest.raises(ValueError, match="bits applies only"):
        read_density(saved(RAMP), bits=12)
