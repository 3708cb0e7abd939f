"""What all readers share: opening a file, naming it in errors, and finding a bad line."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, TypeVar

import webencodings

from otsampling._quoting import QUOTED_LENGTH, quoted
from otsampling.formats.atomic import PathLike

Parsed = TypeVar("Parsed")

MAX_FILE_BYTES = 2_000_000_000
"""Room for the largest point set or mesh that we take, written as text."""


class UnreadableFileError(OSError, ValueError):
    """A file cannot be opened: an OSError as usual, and a ValueError like all bad input."""


class MissingFileError(UnreadableFileError, FileNotFoundError):
    """There is no such file."""


@contextmanager
def reading(path: PathLike) -> Iterator[Path]:
    """Check a file's size, and make any failure to read it one line that starts with its name."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must be the name of a file; got {type(path).__name__}")
    file = Path(path)
    try:
        if file.is_dir():
            raise ValueError("this is a folder; give a file")
        if file.is_file():
            check_size(file.stat().st_size)
        elif not file.exists():
            raise FileNotFoundError
        yield file
    except FileNotFoundError:
        raise MissingFileError(f"{path}: no such file") from None
    except OSError as error:
        raise UnreadableFileError(f"{path}: {error.strerror or error}") from None
    except RecursionError:
        raise ValueError(f"{path}: its contents are nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"{path}: {' '.join(str(error).splitlines())}") from error


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Around a library's parser, which fails on damaged input with errors of any type."""
    try:
        yield
    except PermissionError:
        raise
    except Exception as error:
        words = " ".join(str(error)[: 2 * QUOTED_LENGTH].split())
        reason = f" ({''.join(filter(str.isprintable, words))})" if words else ""
        raise ValueError(f"this is not {kind}, or it is damaged or cut short{reason}") from error


def check_size(size: int) -> None:
    """Refuse an empty or oversized file."""
    if size == 0:
        raise ValueError("the file is empty")
    if size > MAX_FILE_BYTES:
        raise ValueError(f"{size:,} bytes is past the limit of {MAX_FILE_BYTES:,} for a file")


def extra(module: str, name: str, purpose: str) -> ModuleType:
    """Import a library that comes with the extra of this name."""
    try:
        return import_module(module)
    except ImportError:
        raise ValueError(f"{purpose} need an extra: pip install 'otsampling[{name}]'") from None


def decode(data: bytes, encoding: str | None = None) -> str:
    """Text with newline as its only line ending. Bytes that do not decode become U+FFFD."""
    try:
        text: str = (
            data.decode(encoding, "replace") if encoding else webencodings.decode(data, "utf-8")[0]
        )
    except (LookupError, TypeError):
        raise ValueError(f"encoding must be a name such as 'cp1252'; got {encoding!r}") from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def text_of(file: Path, encoding: str | None) -> Iterator[str]:
    """A file's text. If some of it did not decode, a failure to parse it asks for the encoding."""
    text = decode(file.read_bytes(), encoding)
    try:
        yield text
    except ValueError as error:
        if "\ufffd" not in text and "\0" not in text:
            raise
        hint = f"the file is not {encoding or 'UTF-8'} text: set encoding, such as 'cp1252'"
        raise ValueError(f"{error}; {hint}") from error


class Lines(NamedTuple):
    """Some lines of a file, with their numbers from 1."""

    texts: Sequence[str]
    numbers: Sequence[int]

    def part(self, start: int, stop: int) -> "Lines":
        """The lines in a range of positions."""
        return Lines(self.texts[start:stop], self.numbers[start:stop])

    def pick(self, positions: Sequence[int]) -> "Lines":
        """The lines at some positions."""
        return Lines([self.texts[i] for i in positions], [self.numbers[i] for i in positions])

    def fault(self, position: int, expected: str) -> ValueError:
        """The error for the line at a position."""
        found = quoted(self.texts[position])
        return ValueError(f"line {self.numbers[position]}: expected {expected}, but found {found}")

    def parse(self, parser: Callable[[Sequence[str]], Parsed], expected: str) -> Parsed:
        """Parse all lines in one call. If that fails, bisect to name the first bad one."""
        try:
            return parser(self.texts)
        except (ValueError, OverflowError):
            start, stop = 0, len(self.texts)
        while stop - start > 1:
            middle = (start + stop) // 2
            try:
                parser(self.texts[start:middle])
                start = middle
            except (ValueError, OverflowError):
                stop = middle
        raise self.fault(start, expected)
