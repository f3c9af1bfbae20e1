"""Write CSV files that appear whole or not at all, and that are safe to open in a spreadsheet."""

import gzip
import io
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import polars as pl

from unbubble.connector.files.text import FORMULA
from unbubble.errors import UnbubbleError
from unbubble.graph.tables import Coded

ROWS_AT_ONCE = 1 << 18
NUMBER = r"^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def check_writable(path: Path, inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuse, before long work, an output that cannot be written or that is one of the inputs."""
    path = Path(path)
    with _explained(path):
        if path.is_dir():
            raise UnbubbleError(f"{path} is a folder. Name a file, such as {path / 'out.csv'}.")
        if path.is_file() and any(p and Path(p).exists() and path.samefile(p) for p in inputs):
            raise UnbubbleError(f"{path} is also an input, and would be lost. Name another file.")
        if path.exists() and not os.access(path, os.W_OK):
            raise UnbubbleError(f"{path} is read-only. Allow writing to it, or name another file.")
        if not _is_stream(path):
            TemporaryFile(dir=path.resolve().parent).close()


def write_table(path: Path, columns: Mapping[str, np.ndarray | list | Coded]) -> None:
    """Write columns of equal length, with NaN and None as empty cells. A `.gz` is compressed."""
    path = Path(path)
    names = _inert(pl.Series(list(columns), dtype=pl.String))
    length = max(map(len, columns.values()))
    spelt = {name: _series(x.values) for name, x in columns.items() if isinstance(x, Coded)}
    with _explained(path), _replacing(path) as file:
        for start in range(0, max(length, 1), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            block = [
                spelt[name].gather(x.codes[rows]) if isinstance(x, Coded) else _series(x[rows])
                for name, x in columns.items()
            ]
            table = pl.DataFrame(dict(zip(names, block, strict=True)))
            table.write_csv(text := io.BytesIO(), include_header=not start)
            content = text.getbuffer()
            packed = path.suffix.lower() == ".gz"
            file.write(gzip.compress(content, 3, mtime=0) if packed else content)


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    with _explained(path), _replacing(path) as file:
        file.write(content)


def _series(values: np.ndarray | list) -> pl.Series:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return pl.Series(values, nan_to_null=True)
    # Only NaN differs from itself.
    text = [None if value is None or value != value else str(value) for value in values]
    return _inert(pl.Series(text, dtype=pl.String))


def _inert(text: pl.Series) -> pl.Series:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    runs = text.str.contains(f"^{FORMULA}") & ~text.str.contains(NUMBER)
    return ("'" + text).zip_with(runs, text) if runs.any() else text


def _is_stream(path: Path) -> bool:
    # /dev/stdout may lead to a log file, which must not be replaced.
    return path.parent in (Path("/dev"), Path("/dev/fd")) or path.is_fifo()


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if _is_stream(path):
        with path.open("ab") as file:
            yield file
        return
    path = path.resolve()
    draft = path.with_name(f".unbubble-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as file:
            if path.is_file():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnbubbleError(
            f"Cannot write {path}: {error.strerror}. Choose a folder that exists, allows writing "
            "and has room."
        ) from None
