"""Trace every number on a page back to the run's JSON.

Each number in the page's subject is swapped for one that, when formatted, leaves a mark of where it
came from. A number on the page without a mark is a fault, unless it is part of a fixed phrase.
"""

import re
from dataclasses import fields, is_dataclass, replace

import pytest
from pydantic import BaseModel

from unbubble.jobs.report.page import render

_FIRST_MARK = 0xF0000
MARK = "[\U000f0000-\U000ffffd]"
_NUMBER = re.compile(rf"([<>]?)([-+]?\d[\d,]*(?:\.\d+)?)(%?)({MARK}?)")
_FIXED = re.compile(
    r"([Oo]f|every|for) 100(?!\d)|95% intervals|\b0 (means|when)|, 1 as mixed|from 0\b|Neo4j"
    r"|(under|[Ff]ewer than|largest) (5|10|20)\b|(Rank|Showing) \d+|\d{4}-\d\d-\d\d( \d\d:\d\d)?"
    r"|by \(1 |whose \S+ is [^;.]+|(max_accuracy_loss|target_modred) = ({.*}|[\d.]+)"
)
_ESTIMATE = r"(?:\.value|\.low|\.high)?"
# For each figure, what must stand around it. The figure is #, and NAME is its group's or its row's.
LABELS = {
    r"summary\.suggestions": "# suggestion",
    r"summary\.people": "# people",
    r"summary\.links": "# link",
    r"summary\.fallbacks": "# suggestions? (is a|are) fallback",
    r"summary\.cap": "cap is #",
    r"summary\.most_shown": "more than # list",
    r"summary\.never_shown": "# (person is|people are) in none",
    r"summary\.recall": r"lists found [^a-z]*#|These lists: .*recall #",
    r"summary\.plain_recall": "# with fairness off|Fairness off: .*recall #",
    r"summary\.accuracy_loss": "costs # of every|given up is [^a-z]*(to )?#",
    r"summary\.max_accuracy_loss": "budget (is|of) #",
    r"summary\.dormant_share": "# of the suggestions name",
    r"summary\.dormant_people": "# of all people",
    r"summary\.attributes\.\d+\.q_before": "[Qr] is # today",
    r"summary\.attributes\.\d+\.q_accepted": "# among the links likely",
    r"summary\.attributes\.\d+\.q_after": "# if every suggestion",
    r"summary\.attributes\.\d+\.modred": "Suggested modred.* is #",
    r"summary\.attributes\.\d+\.accepted_modred": "odred is [^a-z]*#|These lists: .*modred #",
    r"summary\.attributes\.\d+\.plain_accepted_modred": "against [^a-z]*#|Fairness off: .*modred #",
    r"summary\.attributes\.\d+\.target": "target is #|target, # less",
    r"summary\.attributes\.\d+\.strength": "λ is #",
    r"summary\.attributes\.\d+\.declined": "# declined",
    r"summary\.attributes\.\d+\.inferred": "# had a value inferred",
    r".*\.crossing\.today": "[Tt]oday,? (they are |two linked people are )?#",
    r".*\.crossing\.plain": "[Ff]airness off (they would be )?#",
    r"summary.*\.crossing\.fair": "new links, # would|link would be # apart|These lists #",
    r".*\.crossing\.chance": "[Bb]y chance #",
    r".*\.cross_hits\.hits": "(had|Beside) # hit",
    r".*\.cross_hits\.plain": "Fairness off #",
    r".*\.cross_hits\.fair": "These lists #",
    r".*\.cross_hits\.candidate_ceiling": "same candidates #",
    r".*\.cross_hits\.ceiling": "any candidate #|would find # hit",
    r".*\.curve\.\d+\.recall": "recall #",
    r".*\.curve\.\d+\.accepted_modred": "modred #",
    r".*\.groups\.\d+\.people": r"NAME \| People \| #",
    r".*\.groups\.\d+\.recall": r"Recall: .*\| (\S+ )?NAME [^·]*#",
    r".*\.groups\.\d+\.plain_recall": r"Recall: .*\| (\S+ )?NAME .*off #",
    r".*\.groups\.\d+\.exposure": r"Exposure: .*\| (\S+ )?NAME [^·]*#",
    r".*\.groups\.\d+\.plain_exposure": r"Exposure: .*\| (\S+ )?NAME .*off #",
    r".*\.mixing\.links\.\d+\.\d+": r"Today's links \| .?ROW \| .?COLUMN \||ROW \| Links \|",
    r".*\.mixing\.plain\.\d+\.\d+": r"fairness off \| .?ROW \| .?COLUMN \||ROW \| Fairness off \|",
    r".*\.mixing\.suggested\.\d+\.\d+": r"as made \| .?ROW \| .?COLUMN \||ROW \| As made \|",
    r"summary\.prices\.\d+\.accuracy_loss": r"NAME.*\| Accepted suggestions given|would cost #",
    r"summary\.prices.*\.worst_off\.accuracy_loss": r"NAME.*\| Worst-off",
    r"summary\.prices.*\.gained": r"NAME.*\| Links between groups gained",
    r"summary\.prices.*\.crossing": r"NAME.*\| (Of 100 new|Mean gap)|# would join|be # apart",
    r"summary\.prices.*\.accepted_modred": r"NAME.*\| Accepted modred",
    r"summary\.rules\.each\.\d+\.people": r"NAME.*\| # (person|people)",
    r"summary\.rules\.partitions": "# separate sets",
    r"summary\.rules\.stranded": "# recipients have nobody",
    r"summary\.rules\.excluded_pairs": "# pairs are never",
    r"summary\.replay\.hits": r"This run \| Hits",
    r"summary\.replay\.plain_hits": r"fairness off \| Hits",
    r".*\.baselines\.\d+\.hits": r"^NAME \| Hits",
    r".*\.baselines\.\d+\.multiple": r"^NAME \| .*multiple|times the hits .*baseline, NAME\.",
    r"outcomes\.suggested": "previous run's # suggestion",
    r"outcomes\.accepted": r"# \(.*had become",
    r"outcomes\.rate": r"#\) had become",
    r"outcomes\.crossing": "# joined different groups",
    r"outcomes\.accepted_modred": "real modred is #",
    r"outcomes\.q_accepted": "their [Qr] is #",
    r"outcomes\.by_(rank|kind)\.\d+\.rate": r"became links.*\| NAME\b",
    r"seen\.impressions": "# impression",
    r"seen\.accepted": "# accepted suggestion",
    r"seen\.rate": r"suggestions? \(#",
    r"seen\.discount": "score by #",
    r"seen\.discounted": "# suggestions were seen",
    r"seen\.resting": "Resting: #",
    r"seen\.by_repeat\.\d+\.rate": r"each showing.*\| NAME\b",
    r"runs\.\d+\.summary\.recall": r"NAME \| Recall|^Recall \| #",
    r"runs.*\.q_before": r"NAME \| [Qr] \||whole graph \| #",
    r"runs.*\.crossing\.fair": r"(New links between groups|gap in new links) \| #",
    r"runs.*\.summary.*\.accepted_modred": r"NAME \| Accepted mod|modred \| #|rehearsal gave.*#",
    r"runs\.\d+\.outcomes\.accepted_modred": r"NAME \| Real modred|^Accepted modred \| #",
    r"runs\.\d+\.writing\.written": r"NAME \| Lists written \| # of",
    r"runs\.\d+\.writing\.lists": r"NAME \| Lists written \| .* of #",
    r"runs\.\d+\.writing\.share": r"lists written \| #",
    r"experiment\.runs": "# runs? ago",
    r"experiment\.recipients\.holdout": r"no list to [^(]*\(# people",
    r"experiment\.recipients\.control": r"fairness off to [^(]*\(# people",
    r"experiment.*\.arms\.\d+\.people": r"PERIOD.*ARM \| People",
    r"experiment.*\.arms\.\d+\.new_links": r"PERIOD.*ARM \| New links \|",
    r"experiment.*\.links_per_person": r"PERIOD.*ARM.*\| New links for each|^[^|]*ARM",
    r"experiment.*\.cross_share": r"PERIOD.*ARM.*\| Of 100, between|^[^|]*ARM",
    r"experiment.*\.q": r"PERIOD.*ARM.*\| Segregation",
}
_ARMS = {
    "treated": "(Fair lists|with a list|with fair lists)",
    "holdout": r"(\(holdout\)|without)",
    "control": r"(\(control\)|with fairness off)",
    "suggestions": "Effect of suggestions",
    "fairness": "Effect of fairness",
}
_PERIODS = {"total": "experiment began", "recent": "previous run"}

# Each piece of text that can hold a figure, with the headings that say what it is.
_TEXTS = """() => {
    const text = e => e?.textContent.replace(/\\s+/g, ' ').trim() ?? '';
    const labels = e => {
        if (!e.matches('td')) return [text(e.closest('figure')?.querySelector('figcaption'))];
        const table = e.closest('table'), cells = [...e.parentElement.cells];
        const column = cells.slice(0, e.cellIndex).reduce((sum, c) => sum + c.colSpan, 0);
        return [table.caption, cells[0], table.rows[0].cells[column]].map(text);
    };
    const own = e => {
        const copy = e.cloneNode(true);
        copy.querySelectorAll('svg, p').forEach(x => x.remove());
        copy.querySelectorAll('bdi, .origin').forEach(x => {
            x.textContent = x.textContent.replace(/\\d/g, d => '\\u2060' + d);
        });
        return text(copy);
    };
    const rest = document.body.cloneNode(true), pieces = 'td, p, li, svg title';
    rest.querySelectorAll(pieces + ', svg, bdi, pre, .origin, .settings').forEach(x => x.remove());
    return [...document.querySelectorAll(`:is(${pieces}):not(.note)`)].map(e => ({
        text: own(e), labels: labels(e),
        attribute: e.closest('[data-attribute]')?.dataset.attribute,
    })).concat({text: text(rest), labels: []});
}"""


def traced(value, path, paths):
    """Return a copy whose numbers leave a mark, and add their paths to `paths`."""

    def each(pairs):
        return {name: traced(part, (*path, name), paths) for name, part in pairs}

    if type(value) in (int, float):
        paths.append(path)
        marked = (_Integer if isinstance(value, int) else _Real)(value)
        marked.mark = chr(_FIRST_MARK + len(paths) - 1)
        return marked
    if path[-1:] == ("settings",):
        return value
    if isinstance(value, BaseModel):
        return value.model_copy(update=each(value))
    if is_dataclass(value):
        return replace(value, **each((f.name, getattr(value, f.name)) for f in fields(value)))
    if hasattr(value, "_asdict"):
        return value._replace(**each(value._asdict().items()))
    if isinstance(value, list):
        return list(each(enumerate(value)).values())
    return each(value.items()) if isinstance(value, dict) else value


class _Marked:
    def __format__(self, form):
        return super().__format__(form) + self.mark


class _Integer(_Marked, int): ...


class _Real(_Marked, float): ...


def check_figures(page, subject, run):
    """Check each number's value and its label, and return the kinds of figure that were found."""
    paths, kinds = [], set()
    html = render(traced(subject, (), paths))
    assert re.sub(MARK, "", html) == render(subject)
    page.set_content(html)
    for piece in page.evaluate(_TEXTS):
        text = piece["text"]
        fixed = [found.span() for found in _FIXED.finditer(text)]
        for found in _NUMBER.finditer(text):
            around = [*piece["labels"], f"{text[: found.start()]}#{text[found.end() :]}"]
            context = re.sub(f"{MARK}|\u2060", "", " | ".join(around)).strip(" |")
            if found[4]:
                path = paths[ord(found[4]) - _FIRST_MARK]
                kinds.add(_check(found, context, path, run))
                if piece.get("attribute") and path[:2] == ("summary", "attributes"):
                    assert path[2] == int(piece["attribute"]), context
            elif not any(a <= found.start(2) < b for a, b in fixed) and not _in_a_name(found):
                _check_derived(found, context, piece.get("attribute"), run)
    return kinds


def _in_a_name(found):
    return "\u2060" in found.string[max(found.start() - 1, 0) : found.end() + 1]


def _check(found, context, path, run):
    nodes = [run]
    for step in path:
        nodes.append(nodes[-1][step])
    dotted = ".".join(map(str, path))
    kind = next((one for one in LABELS if re.fullmatch(one + _ESTIMATE, dotted)), None)
    assert kind, f"No label is known for {dotted}: {context}"
    label = LABELS[kind].replace("[^a-z]*", r"(?:[^a-z]|to)*")
    for word, meaning in _names(path, nodes).items():
        label = label.replace(word, meaning)
    assert re.search(label, context), f"{dotted} is shown as: {context}"
    is_share = found[3] or re.search(r"loss|gained|cross_share", dotted)
    is_share = is_share or ("crossing" in dotted and not _is_numeric(path, run))
    _check_value(found, nodes[-1] * (100 if is_share else 1), context)
    return kind


def _is_numeric(path, run):
    at = path[path.index("attributes") + 1] if "attributes" in path else None
    return at is not None and run["summary"]["attributes"][at]["numeric"]


def _names(path, nodes):
    """Return what the words in capitals stand for, going by the place in the JSON."""
    names = {}
    for step, node in zip(path, nodes[1:], strict=True):
        if step in _PERIODS:
            names["PERIOD"] = _PERIODS[step]
        if not isinstance(node, dict):
            continue
        if (arm := node.get("of", node.get("name"))) in _ARMS:
            names["ARM"] = _ARMS[arm]
        if step == "mixing":
            names["ROW"], names["COLUMN"] = (re.escape(node["groups"][at]) for at in path[-2:])
        if isinstance(node.get("settings"), dict):
            parts = [f"{name} = \\W*{value}" for name, value in node["settings"].items()]
            names["NAME"] = f"\\b{parts[0]}\\b"
        elif "name" in node and "curve" not in node:
            names.setdefault("NAME", re.escape(node.get("setting", node["name"])))
    return names


def _check_value(found, expected, context):
    side, shown = found[1], float(found[2].replace(",", ""))
    if side:
        assert 0 < expected < 1 if side == "<" else 99 < expected < 100, context
    else:
        decimals = len(found[2].partition(".")[2])
        assert shown == pytest.approx(expected, abs=0.5001 * 10**-decimals), context


def _check_derived(found, context, attribute, run):
    """The page works these out itself."""
    summary = run["summary"]
    if "# of people declared" in context:
        declared = summary["attributes"][int(attribute)]["declared"]
        _check_value(found, 100 * declared / summary["people"], context)
    elif arm := re.search("(no list|fairness off) to # of recipients", context):
        share = run["experiment"]["holdout" if arm[1] == "no list" else "control"]
        _check_value(found, 100 * share, context)
    else:
        assert "# published runs" in context, f"{found[0]} is from nowhere: {context}"
        _check_value(found, len(run["runs"]), context)
