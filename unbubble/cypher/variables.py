"""Rename the variables of an expression, so that it means the same inside any statement.

A name in a pattern refers to the statement's variable of that name, if it has one, and Cypher
cannot hide those from an expression. So `(p)-->(b:Town)` would silently test our own `b`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<gap>\s+|//.*|/\*(?s:.*?)\*/)|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\d\w*"""
    r"|`(?P<quoted>(?:``|[^`])*)`|(?P<word>\w+)|\.\.|."
)
_CONSTANTS = {"TRUE", "FALSE", "NULL", "NAN", "INF", "INFINITY"}
_SUBQUERIES = {"EXISTS", "COUNT", "COLLECT"}
_AFTER_DECLARED = {":", ")", "]", "{", "*", "=", "IN", "WHERE", "IS"}


class Name(NamedTuple):
    kind: str
    """One of "property", "label", "type", "declared" (a variable, for sure) and "word"."""
    text: str
    span: tuple[int, int]


def bound(expression: str, variable: str, to: str) -> str:
    """Return an expression of one variable as an expression of another. Its own get a `_`.

    >>> bound("head([(p)-[:IN|b]->(b:b) | {b: b.p}.b]) <> 'p' // p", "p", "b")
    "(head([(b)-[:IN|b]->(b_:b) | {b: b_.p}.b]) <> 'p')"
    """
    text = _TOKEN.sub(_without_comment, expression).strip()
    names = [name for name in names_in(text) if name.kind in ("declared", "word")]
    own = {name.text for name in names if name.kind == "declared" or len(name.text) == 1}
    for _, name, (start, end) in reversed(names):
        if name == variable:
            text = f"{text[:start]}{to}{text[end:]}"
        elif name in own:
            place = end - (text[start] == "`")
            text = f"{text[:place]}_{text[place:]}"
    return f"({text})"


def names_in(expression: str) -> Iterator[Name]:
    """Yield the names in an expression, but for those of functions, parameters and maps' keys."""
    tokens = [token for token in _TOKEN.finditer(expression) if not token["gap"]]
    texts = ["", *(token[0].upper() for token in tokens), ""]
    brackets, kind = [""], ""
    for at, token in enumerate(tokens):
        before, text, after = texts[at : at + 3]
        name = token["word"] or token["quoted"]
        in_map = brackets[-1] == "{" and before in ("{", ",")
        if name and in_map and after == ":":
            kind = "key"
        elif name:
            # In a list, a bar after a label starts the result: [x IN nodes WHERE x:Town | x].
            joins = before == "&" or (before == "|" and brackets[-1] != "[")
            if (
                before == "!"
                or (before == ":" and kind != "key")
                or (joins and kind in ("label", "type"))
            ):
                kind = "type" if brackets[-1] == "-[" else "label"
            elif before == ".":
                kind = "property"
            else:
                kind = "declared" if _declares(before, text, after) else "word"
            if before != "$" and after != "(":
                yield Name(kind, name, token.span())
        elif text == before == ":":
            kind = "key"  # What follows :: is a type of value, and no label.
        elif text in "([{":
            brackets.append("-[" if before + text == "-[" else text)
            kind = ""
        elif text in ")]}" and len(brackets) > 1:
            brackets.pop()
            kind = ""


def _declares(before: str, text: str, after: str) -> bool:
    if text in _CONSTANTS or (text in _SUBQUERIES and after == "{"):
        return False
    opens = before in ("(", "[") and after in _AFTER_DECLARED
    return opens or before == "AS" or (before, after) in ((",", "IN"), ("MATCH", "="))


def _without_comment(token: re.Match[str]) -> str:
    return " " if token[0].startswith(("//", "/*")) else token[0]
