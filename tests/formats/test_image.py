import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import otsampling as ots
from otsampling.formats.image import read_density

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
