"""The command lines of the manual run as they are printed."""

import re
import shlex
from pathlib import Path

from PIL import Image

from otsampling.cli.app import run

PAGE = Path(__file__).parents[2] / "docs" / "command-line.md"


def test_the_examples_write_their_files(meshes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("meshes").symlink_to(meshes)
    Image.radial_gradient("L").save("photo.jpg")
    blocks = re.findall(r"```sh\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    assert len(lines) > 5
    for line in lines:
        assert run(shlex.split(line.partition(">")[0])[1:]) == 0, line
        for name in re.findall(r"(?:-o|--log|--plot|--animate) (\S+)", line):
            assert Path(name).stat().st_size > 100, line
