"""An operator's expression keeps its meaning inside a statement with variables of its own."""

import pytest

from unbubble.cypher.variables import bound


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("p.p + `p`.a + p.`a p`", "a.p + a.a + a.`a p`"),
        (r"""p.x IN ['p', "a\"p", '//'] /* p */""", r"""a.x IN ['p', "a\"p", '//']"""),
        ("[a IN p.xs | a + p.y][0..a1]", "[a_ IN a.xs | a_ + a.y][0..a1]"),
        ("reduce(rows = 0, at IN p.x | rows + at)", "reduce(rows_ = 0, at_ IN a.x | rows_ + at_)"),
        ("[(p)-[bar:bar|p]-(town:town&!p) | town]", "[(a)-[bar_:bar|p]-(town_:town&!p) | town_]"),
        ("[(p)--(other) WHERE other:p | other]", "[(a)--(other_) WHERE other_:p | other_]"),
        ("EXISTS { (p)--(`o n` {p: p.id}) }", "EXISTS { (a)--(`o n_` {p: a.id}) }"),
        ("(COUNT { (p)--(count) }) > count(p)", "(COUNT { (a)--(count_) }) > count(a)"),
        ("COLLECT { UNWIND p.x AS key RETURN key }", "COLLECT { UNWIND a.x AS key_ RETURN key_ }"),
        (
            "coalesce(null, [true], normalize(p.x, NFC))",
            "coalesce(null, [true], normalize(a.x, NFC))",
        ),
        ("p.x IS :: STRING AND 1e3 > $p", "a.x IS :: STRING AND 1e3 > $p"),
        ("{x: 1, p: p}.p", "{x: 1, p: a}.p"),
    ],
)
def test_only_variables_are_renamed(expression, expected):
    assert bound(expression, "p", "a") == f"({expected})"
