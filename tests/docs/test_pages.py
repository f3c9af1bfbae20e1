"""The docs lead where they say, use the glossary's names, and draw the tree as it is."""

import re

import pytest

from tests.docs.pages import DOCS, PAGES, ROOT, name_of, snippets

every_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def assert_leads_somewhere(target, anchor):
    assert target.exists(), target
    if anchor:
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def links(page):
    return re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert_leads_somewhere(page.parent / path if path else page, anchor)


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {ROOT / path for path, _ in links(PAGES[0])}


def test_pages_that_the_source_names_exist():
    folders = ("unbubble", "tests", "benchmarks", "docker", "scripts")
    files = [ROOT / "config.toml", *(f for name in folders for f in (ROOT / name).rglob("*"))]
    texts = (
        file.read_text("utf-8", "replace")
        for file in files
        if file.is_file() and not {"__pycache__", "released"} & set(file.relative_to(ROOT).parts)
    )
    named = {name for text in texts for name in re.findall(r"docs/([\w/]+\.md)#?([\w-]*)", text)}
    assert named
    for path, anchor in named:
        assert_leads_somewhere(DOCS / path, anchor)


@every_page
def test_each_modred_has_its_name(page):
    prose = re.sub(r"```.*?```|`.*?`|\]\(.*?\)", "", page.read_text("utf-8"), flags=re.DOTALL)
    named = r"(pair|suggested|accepted|(?<!\w)real)\s+modred|modred\s+re-ranker"
    assert re.findall(r".{0,30}modred.{0,30}", re.sub(named, "", prose.lower())) == []


def test_the_picture_is_the_tree():
    """Each line starts with a path, which is inside the nearest line that is indented less."""
    (picture,) = snippets(DOCS / "architecture.md", "text")
    parents, drawn = {-2: ROOT}, set()
    for indent, name in re.findall(r"^( *)(\S+)", picture, re.MULTILINE):
        path = parents[len(indent)] = parents[len(indent) - 2] / name
        assert path.exists(), path
        drawn |= {path, *path.parents}
    packages = {file.parent for file in (ROOT / "unbubble").rglob("__init__.py")}
    assert {p for p in packages if len(p.relative_to(ROOT).parts) <= 3} <= drawn
