"""Read CSV files as people save them: named columns of text, a block at a time."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import chardet
import numpy as np
import polars as pl

from unbubble.errors import UnbubbleError, near_match
from unbubble.runtime.progress import log

BLOCK_CHARACTERS = 1 << 23
SAMPLE_BYTES = 1 << 20
HEADER_WITHIN_LINES = 50
CELL_WITHIN_LINES = 10_000
FORMULA = r"'*\s*[=+\-@]"
"""How text starts if a spreadsheet would run it. It is written behind an apostrophe."""


@dataclass(frozen=True)
class Rows:
    """Trimmed cells, null where empty, and the line of the file on which each row starts."""

    path: Path
    cells: pl.DataFrame
    lines: np.ndarray

    def error(self, row: int | np.integer, problem: str) -> UnbubbleError:
        return UnbubbleError(f"{self.path}, line {self.lines[row]}: {problem}")

    def refuse(self, faulty: pl.Series | np.ndarray, problem: str) -> None:
        """Raise an error at the first faulty row, if there is one."""
        if faulty.any():
            raise self.error(np.argmax(np.asarray(faulty)), problem)


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def read_rows(path: Path, columns: Sequence[str]) -> Rows:
    """Return the named columns of a whole file."""
    blocks = list(read_blocks(path, columns))
    cells = pl.concat([block.cells for block in blocks], rechunk=True)
    return Rows(path, cells, np.concatenate([block.lines for block in blocks]))


def read_blocks(path: Path, columns: Sequence[str], at_least: int = 0) -> Iterator[Rows]:
    """Yield the named columns in one or more blocks, of `at_least` characters or more."""
    with _open(Path(path)) as file:
        header = _find_header(path, file, columns)
        places = {name: _place(path, header, name) for name in columns}
        line = header.line + 1
        while True:
            text = _next_block(file, max(BLOCK_CHARACTERS, at_least))
            count = text.count("\n")
            rows = _split(path, text, header, np.arange(line, line + count))
            yield _tidy(rows, text, places)
            line += count
            if not text:
                return


@contextmanager
def _open(path: Path) -> Iterator[IO[str]]:
    try:
        with io.BufferedReader(io.FileIO(path), SAMPLE_BYTES) as raw:
            packed = raw.peek().startswith(b"\x1f\x8b")
            file = io.BufferedReader(gzip.GzipFile(fileobj=raw), SAMPLE_BYTES) if packed else raw
            # ASCII ids with a plus sign can pass for UTF-7.
            guess = chardet.detect(file.peek(), max_bytes=SAMPLE_BYTES, exclude_encodings=["utf-7"])
            encoding = guess["encoding"]
            if encoding is None:
                raise UnbubbleError(f"{path} is not a text file. Save it as CSV, in UTF-8.")
            if not encoding.lower().startswith(("ascii", "utf")):
                log.warning("Reading %s as %s. If that is wrong, save it in UTF-8.", path, encoding)
            # ASCII at the top says nothing of the rest.
            yield io.TextIOWrapper(file, "utf-8" if encoding == "ascii" else encoding)
    except UnicodeError:
        raise UnbubbleError(f"The encoding of {path} is unclear. Save it in UTF-8.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise UnbubbleError(f"{path} is damaged or cut short. Compress or copy it again.") from None
    except OSError as error:
        raise UnbubbleError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _find_header(path: Path, file: IO[str], columns: Sequence[str]) -> _Header:
    """Read up to the first line that names every column, past any titles."""
    wanted, seen = set(map(_folded, columns)), []
    for number, line in enumerate(islice(file, HEADER_WITHIN_LINES), 1):
        try:
            separator = csv.Sniffer().sniff(line[:2000], ",;\t|").delimiter
        except csv.Error:
            separator = ","
        cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
        header = _Header(number, separator, [cell.strip() for cell in cells])
        if wanted <= set(map(_folded, cells)):
            return header
        if line.strip():
            seen.append(header)
    if not seen:
        raise UnbubbleError(f"{path} is empty. Export it again, with columns {','.join(columns)}.")
    best = max(seen, key=lambda header: len(wanted & set(map(_folded, header.names))))
    present = set(map(_folded, best.names))
    missing = next(name for name in columns if _folded(name) not in present)
    remedy = near_match(missing, best.names)
    # A line that may be a person's row is not listed.
    is_header = best is seen[0] and wanted & present and not any(map(str.isdigit, best.names))
    if not is_header and not remedy.startswith("Did you mean"):
        remedy = f"Start the file with a line that names the columns, such as {','.join(columns)}."
    raise UnbubbleError(f"{path} has no column {missing!r}. {remedy}")


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip("# \ufeff").casefold()


def _place(path: Path, header: _Header, name: str) -> int:
    places = [i for i, cell in enumerate(header.names) if cell == name] or [
        i for i, cell in enumerate(header.names) if _folded(cell) == _folded(name)
    ]
    if len(places) > 1:
        raise UnbubbleError(f"{path} has {len(places)} columns named {name!r}. Rename all but one.")
    return places[0]


def _next_block(file: IO[str], size: int) -> str:
    """Return whole lines, and never part of a quoted cell."""
    parts = [file.read(size), file.readline()]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    while quotes % 2 and parts[-1] and len(parts) < CELL_WITHIN_LINES:
        parts.append(file.readline())
        quotes += parts[-1].count('"')
    text = "".join(parts)
    return text + "\n" if text and not text.endswith("\n") else text


def _split(path: Path, text: str, header: _Header, lines: np.ndarray) -> Rows:
    """Return every column, and one more that catches cells beyond the header's."""
    names = list(map(str, range(len(header.names) + 1)))
    if '"' not in text or f'{header.separator} "' not in text:
        try:
            cells = pl.read_csv(
                f"{header.separator.join(names)}\n{text}".encode(),
                separator=header.separator,
                infer_schema=False,
                truncate_ragged_lines=True,
            )
            if cells.height == len(lines):
                return Rows(path, cells, lines)
        except pl.exceptions.ComputeError:
            pass
    # polars is quick, but takes no loose quoting and cannot tell on which line a row starts.
    reader = csv.reader(
        io.StringIO(text), delimiter=header.separator, skipinitialspace=True, strict=True
    )
    records, starts = [], [0]
    try:
        for record in reader:
            records.append((record + [""] * len(names))[: len(names)])
            starts.append(reader.line_num)
    except csv.Error:
        raise UnbubbleError(
            f"{path}, line {lines[starts[-1]]}: a quoted cell does not end where it should. Close "
            "the quote, and double any quote inside it."
        ) from None
    cells = pl.DataFrame(records, dict.fromkeys(names, pl.String), orient="row")
    return Rows(path, cells, lines[starts[:-1]])


def _tidy(rows: Rows, text: str, places: dict[str, int]) -> Rows:
    """Trim cells, drop empty rows and keep the wanted columns. Plain blocks skip the work."""
    cell = pl.all()
    if not text.isascii() or any(mark in text for mark in ' \t\0"'):
        cell = cell.str.strip_chars(" \t\n\0\xa0\u3000\ufeff").replace("", None)
    if "'" in text:
        cell = cell.str.replace(f"^'({FORMULA})", "$1")
    cells = rows.cells.select(cell)
    rows.refuse(
        cells[:, -1].is_not_null(),
        "this row has more cells than the header. Put quotes around cells that hold the separator.",
    )
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    cells = pl.DataFrame({name: cells[:, place] for name, place in places.items()})
    if filled.all():
        return Rows(rows.path, cells, rows.lines)
    return Rows(rows.path, cells.filter(filled), rows.lines[filled.to_numpy()])
