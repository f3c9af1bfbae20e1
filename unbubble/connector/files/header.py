"""Work out from the top of a text file how its cells are parted, and what its columns are."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from unbubble.connector.files.headings import ENDS, Wanted, missing, no_column, places_of
from unbubble.connector.files.rows import Origin
from unbubble.errors import UnbubbleError, near_match

HEADER_WITHIN_LINES = 50
COMMENT_MARKS = ("#", "%")
WHITESPACE = " "
"""The separator that stands for any run of spaces and tabs."""

_SEPARATORS = ",;\t|"
_INTEGER = re.compile(r"-?\d+(\.0+|\.\d+[eE]\+\d+)?")
_NUMBERS = re.compile(r"[-+\d.eE\s]+")
_KONECT = {"weight": 2, "time": 3}

IsKey = Callable[[str], bool]


class Header(NamedTuple):
    separator: str
    names: list[str]
    places: dict[str, int]
    above: list[str]
    """The lines before the first row."""
    rows: str = ""
    """The rows that were read in looking for a header."""
    commented: bool = False
    """Whether a line that starts with # or % is a comment, and no row."""
    spare: int = 0


def find_header(
    origin: Origin, file: Iterator[str], wanted: Wanted, is_key: IsKey | None
) -> Header:
    """Read up to the first line that names every column, past any titles and comments.

    Only a list of pairs may go without one. `is_key` knows the people, where there is a nodes file.
    """
    lines: list[str] = []
    pairs, body = ENDS[0] in wanted, 0
    for line in file:
        lines.append(line)
        for separator in (_separator(line), *([WHITESPACE] if pairs else [])):
            names = _cells(line.lstrip("#% \t") if separator == WHITESPACE else line, separator)
            # A title or a comment may well have both words somewhere.
            prose = separator == WHITESPACE and missing(_ends(wanted), names[:2])
            if not prose and not missing(wanted, names):
                places = places_of(origin, wanted, names)
                header = Header(separator, names, places, lines, commented=separator == WHITESPACE)
                return _below_a_comment(header, file) if pairs and _is_comment(line) else header
        if (body := body + (not _is_comment(line))) >= HEADER_WITHIN_LINES:
            break
    filled = [line for line in lines if line.strip()]
    seen = [_cells(line, _separator(line)) for line in filled]
    if pairs and all(missing(_ends(wanted), names) for names in seen):
        rows = [line for line in filled if not _is_comment(line)]
        if rows and (between := _separator_of_pairs(rows, is_key)):
            return _unnamed(origin, wanted, lines, rows, between)
        seen = [_cells(row, _separator(row)) for row in rows]
        if rows and len(seen[0]) == 1:
            seen[0] = rows[0].split()
    raise _no_header(origin, wanted, seen)


def _is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith(COMMENT_MARKS)


def _ends(wanted: Wanted) -> Wanted:
    return {end: wanted[end] for end in ENDS}


def _separator(line: str) -> str:
    try:
        return csv.Sniffer().sniff(line[:2000], _SEPARATORS).delimiter
    except csv.Error:
        return ","


def _cells(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == WHITESPACE else line
    cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _below_a_comment(header: Header, file: Iterator[str]) -> Header:
    """Names in a comment need not be parted as the rows are, and more comments may follow."""
    lines = list(islice(file, HEADER_WITHIN_LINES))
    header = header._replace(rows="".join(lines))
    rows = [line for line in lines if line.strip() and not _is_comment(line)]
    # Ids that are no integers may start with # themselves.
    separator = rows and _separator_of_pairs(rows, lambda _: False)
    return header._replace(separator=separator, commented=True) if separator else header


def _separator_of_pairs(rows: Sequence[str], is_key: IsKey | None) -> str | None:
    """Return the separator by which the first row starts with two ids, and so is no header."""
    # KONECT mixes spaces and tabs. Between tabs alone, a cell may be empty.
    spaced = _NUMBERS.fullmatch(rows[0]) and any(" " in row for row in rows)
    for separator in WHITESPACE if spaced else _SEPARATORS + WHITESPACE:
        first, *rest = (_cells(row, separator)[:2] for row in rows)
        if len(first) < 2 or not all(first):
            continue
        # Headings do not come again among the ids.
        later = {cell for pair in rest if pair != first for cell in pair}
        known = is_key(first[0]) if is_key else later.intersection(first)
        if known or all(map(_INTEGER.fullmatch, first)):
            return separator
    return None


def _unnamed(
    origin: Origin, wanted: Wanted, lines: list[str], rows: list[str], separator: str
) -> Header:
    """Columns go by number. Only KONECT, whose comments start with %, says what they hold."""
    above = lines[: lines.index(rows[0])]
    konect = any(line.startswith("%") for line in above)
    width = max(len(_cells(row.rstrip(_SEPARATORS + " \n"), separator)) for row in rows)
    known = _KONECT if konect else {}
    names = [str(place + 1) for place in range(max(width, 4 if konect else 0))]
    places = {end: place for place, end in enumerate(ENDS)}
    asked = [key for key, column in wanted.items() if key not in ENDS and not column.optional]
    for key in asked:
        name = wanted[key].name
        if name in names[2:width]:
            places[key] = int(name) - 1
        elif not name.isdigit() and known.get(key, width) < width:
            places[key] = known[key]
        elif not name.isdigit() and not konect and width == 3 and len(asked) == 1:
            places[key] = 2
        else:
            numbered = key in _KONECT and width > 2
            remedy = f"Give its number, as in {origin.option(key, str(width))}, or add" * numbered
            raise UnbubbleError(
                f"{origin} has {width} columns and no header, so nothing says which is {name!r}. "
                f"{remedy or 'Add'} a line that names the columns."
            )
    for key, place in known.items():
        if key in wanted and key not in places and place < width and place not in places.values():
            places[key] = place
    spare = 0 if konect else width - len(places)
    return Header(separator, names, places, above, "".join(lines[len(above) :]), True, spare)


def _no_header(origin: Origin, wanted: Wanted, seen: list[list[str]]) -> UnbubbleError:
    example = ",".join(column.name for column in missing(wanted, []))
    if not seen:
        return UnbubbleError(f"{origin} is empty. Export it again, with columns {example}.")
    best = min(seen, key=lambda names: len(missing(wanted, names)))
    absent = missing(wanted, best)
    remedy = near_match(absent[0].name, best)
    start = f"Start the file with a line that names the columns, such as {example}."
    # A line that may be a person's row is not listed.
    partly = len(absent) < len(missing(wanted, []))
    is_header = best is seen[0] and not any(map(str.isdigit, best))
    if is_header and not partly and ENDS[0] in wanted:
        remedy = f"Its first line has {', '.join(map(repr, best[:12]))}. {start}"
    elif not (is_header and partly) and not remedy.startswith("Did you mean"):
        remedy = start
    return no_column(origin, absent, remedy)
