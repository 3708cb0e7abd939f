import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otsampling.render.style import style_of
from otsampling.render.units import length, paper


@pytest.mark.parametrize(
    ("text", "millimetres"),
    [
        ("0.3mm", 0.3),
        (" 0,3 MM ", 0.3),
        ("0,125in", 3.175),
        (".5cm", 5),
        ("2in", 50.8),
        ("72pt", 25.4),
        ("96px", 25.4),
        ("1e2", 100),
        (12, 12),
    ],
)
def test_lengths(text, millimetres):
    assert length("pen", text) == pytest.approx(millimetres)


@pytest.mark.parametrize("text", ["", "mm", "-1mm", "0", "nan", "1e999", "3 furlongs", "1,000mm"])
def test_bad_or_ambiguous_lengths_name_the_option(text):
    with pytest.raises(ValueError, match=r"^pen must"):
        length("pen", text)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("A4", (210, 297)),
        ("a3-landscape", (420, 297)),
        ("letter", (215.9, 279.4)),
        ("10x15cm", (100, 150)),
        ("8in × 100mm", (203.2, 100)),
        ("96pxx192px", (25.4, 50.8)),
        ("100mm", (100, 100)),
    ],
)
def test_papers(text, size):
    assert paper(text) == pytest.approx(size)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"0159.,ex- ٣", "mm", "in", "a4", "e400"]), max_size=7))
def test_any_text_gives_a_usable_page_or_one_line(pieces):
    try:
        outcome = paper("".join(pieces))
    except ValueError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert outcome.startswith("page must")
    else:
        assert all(0 < side <= 1e5 for side in outcome)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"page": "a4", "width": "10cm"}, "only one"),
        ({"pen": "1mm", "radius": 1}, "only one"),
        ({"page": "a6", "margin": "6cm"}, "no room"),
        ({"pen": "1mm", "margin": "11cm"}, "no room"),
        ({"margin": "1cm"}, "real size"),
        ({"radius": float("nan")}, "radius"),
        ({"marks": "stars"}, "marks"),
    ],
)
def test_options_that_contradict_each_other_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        style_of(**options)
