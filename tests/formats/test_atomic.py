import errno
import os
import stat

import pytest

from otsampling.formats.atomic import check_outputs, replacing


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")

    def interrupted():
        with replacing(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    with replacing(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert real.read_text() == "new"
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


def test_a_new_file_has_the_usual_permissions(tmp_path):
    (tmp_path / "plain").touch()
    with replacing(tmp_path / "new") as draft:
        draft.touch()
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize("make_alias", [os.symlink, os.link])
def test_an_input_is_recognised_under_another_name(tmp_path, make_alias):
    source = tmp_path / "in.csv"
    source.touch()
    make_alias(source, tmp_path / "alias.csv")
    with pytest.raises(ValueError, match="one of the inputs"):
        check_outputs([tmp_path / "alias.csv"], [source])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["absent/a.csv"], "no folder"),
        (["folder.csv"], "a folder or a device"),
        (["pipe.csv"], "a folder or a device"),
        (["a.csv", "folder.csv/../a.csv"], "twice"),
        (["x" * 300 + ".csv"], "too long"),
    ],
)
def test_outputs_that_cannot_be_written_are_refused(tmp_path, names, message):
    (tmp_path / "folder.csv").mkdir()
    os.mkfifo(tmp_path / "pipe.csv")
    with pytest.raises(ValueError, match=message):
        check_outputs([tmp_path / name for name in names])
    assert len(list(tmp_path.iterdir())) == 2


def test_a_failed_write_names_the_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "a.svg"
    with pytest.raises(OSError, match=r"cannot write .*a\.svg: No space left"), replacing(path):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert not list(tmp_path.iterdir())
