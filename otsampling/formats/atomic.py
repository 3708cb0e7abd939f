"""Outputs are checked before the work starts, and appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

_unfinished: set[str] = set()


def extension(path: PathLike, known: Collection[str]) -> str:
    """The path's extension in lower case and without its dot, which must be a known one."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must be a file name; got {type(path).__name__}")
    found = Path(path).suffix.lower().removeprefix(".")
    if found not in known:
        endings = ", ".join(f".{name}" for name in known)
        raise ValueError(f"cannot write {path}: its extension must be one of {endings}")
    return found


def check_outputs(outputs: Iterable[PathLike], inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output that cannot be written, is named twice, or is one of the inputs."""
    sources = [source for source in inputs if os.path.exists(source)]
    seen = set()
    for path in outputs:
        final = _destination(path)
        if final in seen:
            raise ValueError(f"cannot write {path} twice; give each output its own name")
        seen.add(final)
        if final.exists() and any(final.samefile(source) for source in sources):
            raise ValueError(f"cannot write {path}: it is one of the inputs; choose another name")
        with _workspace(path, final):
            pass


@contextmanager
def replacing(path: PathLike, *, amend: bool = False) -> Iterator[Path]:
    """A new path to write to, which takes the place of ``path`` if the block ends well.

    The file keeps its permissions, and a symbolic link is followed. With ``amend``, the new path
    starts as a copy of the file, if there is one.
    """
    final = _destination(path)
    with _workspace(path, final) as folder:
        draft = folder / Path(path).name
        try:
            if amend and final.exists():
                shutil.copyfile(final, draft)
            yield draft
            _check_closed(path, final)
            if final.exists():
                shutil.copymode(final, draft)
            draft.replace(final)
        except OSError as error:
            raise OSError(f"cannot write {path}: {error.strerror or error}") from error


def discard_unfinished() -> None:
    """Remove every draft, for a process that is about to end without unwinding."""
    for folder in list(_unfinished):
        shutil.rmtree(folder, ignore_errors=True)


def _destination(path: PathLike) -> Path:
    final = Path(os.path.realpath(os.path.expanduser(path)))
    if not os.path.isdir(final.parent):
        raise ValueError(f"cannot write {path}: there is no folder {final.parent}; create it first")
    if os.path.lexists(final) and not os.path.isfile(final):
        raise ValueError(f"cannot write {path}: it is a folder or a device; choose another name")
    if len(os.fsencode(final.name)) > 255:  # the limit of every common file system
        raise ValueError(f"cannot write {path}: the name is too long")
    if os.path.exists(final) and not os.access(final, os.W_OK):
        raise ValueError(f"cannot write {path}: the file is read-only; choose another name")
    _check_closed(path, final)
    return final


def _check_closed(path: PathLike, final: Path) -> None:
    """SQLite would apply a journal that lies beside a database to the file that replaces it."""
    for journal in (f"{final.name}-wal", f"{final.name}-journal"):
        if os.path.exists(final.with_name(journal)):
            raise ValueError(
                f"cannot write {path}: {journal} shows that another program has it open; close it "
                "there, or choose another name"
            )


@contextmanager
def _workspace(path: PathLike, final: Path) -> Iterator[Path]:
    """A hidden folder beside the destination, since only a rename on one disk is atomic."""
    try:
        folder = tempfile.mkdtemp(prefix=".otsampling-", dir=final.parent)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}; choose another folder") from None
    _unfinished.add(folder)
    try:
        yield Path(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _unfinished.discard(folder)
