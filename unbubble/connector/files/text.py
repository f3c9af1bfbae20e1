"""Read CSV files and edge lists as people save them: named columns of text, a block at a time."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import chardet
import numpy as np
import polars as pl

from unbubble.connector.files.header import COMMENT_MARKS, WHITESPACE, Header, IsKey, find_header
from unbubble.connector.files.headings import IMPORT_FIELD, Wanted
from unbubble.connector.files.rows import Origin, Rows
from unbubble.errors import UnbubbleError
from unbubble.runtime.progress import log

BLOCK_CHARACTERS = 1 << 23
CHARACTERS_PER_ROW = 16
SAMPLE_BYTES = 1 << 20
CELL_WITHIN_LINES = 10_000
FORMULA = r"'*\s*[=+\-@]"
"""How text starts if a spreadsheet would run it. It is written behind an apostrophe."""


def text_blocks(
    path: Path, wanted: Wanted, at_least: int = 0, is_key: IsKey | None = None
) -> Iterator[Rows]:
    """Yield the wanted columns in one or more blocks, of about `at_least` rows or more."""
    origin, size = Origin(str(path)), max(BLOCK_CHARACTERS, CHARACTERS_PER_ROW * at_least)
    with _open(path) as file:
        header = find_header(origin, file, wanted, is_key)
        line, start = len(header.above) + 1, header.rows
        while True:
            text, start = _uncommented(_next_block(start, file, size), header), ""
            count = text.count("\n")
            yield _tidy(_split(origin, text, header, np.arange(line, line + count)), text, header)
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
                raise UnbubbleError(
                    f"{path} is not a text file. Save it as CSV in UTF-8, or as .parquet."
                )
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


def _next_block(start: str, file: IO[str], size: int) -> str:
    """Return whole lines, and never part of a quoted cell."""
    parts = [start, file.read(size), file.readline()]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    while quotes % 2 and parts[-1] and len(parts) < CELL_WITHIN_LINES:
        parts.append(file.readline())
        quotes += parts[-1].count('"')
    text = "".join(parts)
    return text + "\n" if text and not text.endswith("\n") else text


def _uncommented(text: str, header: Header) -> str:
    """Leave comments as empty lines, and one space between cells that whitespace parts."""
    if header.commented and any(mark in text for mark in COMMENT_MARKS):
        text = _replaced(text, r'(?m)^[ \t"]*[#%].*', "")
    if header.separator == WHITESPACE:
        text = text.replace("\t", " ")
        if pl.Series([text]).str.contains("^ |  |\n | \n").item():
            text = _replaced(_replaced(text, r"(?m)^ +| +$", ""), "  +", " ")
    return text


def _replaced(text: str, pattern: str, new: str) -> str:
    """polars's regular expressions are many times quicker than Python's."""
    return pl.Series([text]).str.replace_all(pattern, new).item()


def _split(origin: Origin, text: str, header: Header, lines: np.ndarray) -> Rows:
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
                return Rows(origin, cells, lines, {})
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
            f"{origin}, line {lines[starts[-1]]}: a quoted cell does not end where it should. "
            "Close the quote, and double any quote inside it."
        ) from None
    cells = pl.DataFrame(records, dict.fromkeys(names, pl.String), orient="row")
    return Rows(origin, cells, lines[starts[:-1]], {})


def _tidy(rows: Rows, text: str, header: Header) -> Rows:
    """Trim cells, drop empty rows and keep the wanted columns. Plain blocks skip the work."""
    cell = pl.all()
    if '"""' in text:
        # Neo4j Browser exports text with the quotes that it shows.
        cell = cell.str.replace(r'^\s*"((?:[^"\\]|\\.)*)"\s*$', "$1")
    if not text.isascii() or any(mark in text for mark in {*' \t\0"'} - {header.separator}):
        cell = cell.str.strip_chars(" \t\n\0\xa0\u3000\ufeff").replace("", None)
    if "'" in text:
        cell = cell.str.replace(f"^'({FORMULA})", "$1")
    cells = rows.cells.select(cell)
    rows.refuse(
        cells[:, -1].is_not_null(),
        "this row has more cells than the first. Put quotes around cells that hold the separator.",
    )
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    headings = {key: header.names[place] for key, place in header.places.items()}
    kept = {key: _arrays(cells[:, place], headings[key]) for key, place in header.places.items()}
    comments = "".join(header.above)
    rows = Rows(rows.origin, pl.DataFrame(kept), rows.lines, headings, comments, header.spare)
    if filled.all():
        return rows
    return replace(rows, cells=rows.cells.filter(filled), lines=rows.lines[filled.to_numpy()])


def _arrays(cells: pl.Series, heading: str) -> pl.Series:
    field = IMPORT_FIELD.fullmatch(heading)
    return cells.str.split(";") if field and field["array"] else cells
