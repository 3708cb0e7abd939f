import base64
import io
from xml.etree import ElementTree

import numpy as np
from PIL import Image

import otsampling as ots


def test_a_result_shows_itself_in_a_notebook():
    root = ElementTree.fromstring(ots.sample(20, rng=0)._repr_svg_())
    assert (len(root.findall(".//{*}circle")), root.get("width")) == (20, "480")


def test_a_large_result_shows_as_an_upright_raster():
    in_lower_half = np.random.default_rng(0).random((30_000, 2)) * (1, 0.5)
    text = ots.power_diagram(in_lower_half)._repr_svg_()
    (image,) = ElementTree.fromstring(text)
    content = base64.b64decode(image.get("href").partition(",")[2])
    upper, lower = np.array_split(np.asarray(Image.open(io.BytesIO(content)).convert("L")), 2)
    assert lower.mean() < upper.mean() - 30
    assert len(text) < 1_000_000
