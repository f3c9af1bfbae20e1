"""The page in a real browser: its figures, its charts, and its layout on screens and on paper."""

import os
import re
import shutil
import tomllib
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from tests.conftest import on_one_server
from tests.jobs.report import cases
from tests.jobs.report.figures import check_figures
from unbubble.jobs.report.page import render
from unbubble.jobs.report.verdict import story
from unbubble.jobs.report.wording import describe

# A4 is the narrower paper and Letter the shorter. These are their sizes inside the margins.
PHONE, DESKTOP, PAPER = (360, 740), (1280, 800), (688, 950)
_FAULTS = """height => {
    const paint = document.createElement('canvas').getContext('2d', {willReadFrequently: true});
    const known = {}, lightness = color => known[color] ??= (() => {
        paint.fillStyle = color;
        paint.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(x => (x / 255) ** 2.2);
        return .2126 * r + .7152 * g + .0722 * b + .05;
    })();
    const behind = e => {
        const color = getComputedStyle(e).backgroundColor;
        return color == 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : color;
    };
    const overlap = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const faults = [];
    for (const e of document.querySelectorAll('body *:not(.unseen, title)')) {
        const box = e.getBoundingClientRect(), style = getComputedStyle(e);
        const text = [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim());
        const ink = e.matches('text') ? style.fill : style.color;
        const ratio = text && lightness(ink) / lightness(behind(e));
        const checks = {
            outside: box.left < 0 || box.right > innerWidth,
            small: text && parseFloat(style.fontSize) < (height ? 10 : 11),
            faint: text && Math.max(ratio, 1 / ratio) < 4.5,
            foreign: e.matches('script, img, svg:not([aria-hidden], [aria-label])'),
            clipped: e.matches('th, td') && e.scrollWidth > e.clientWidth + 1,
            overlapping: e.matches('text') && [...e.parentElement.querySelectorAll('text')].some(
                other => other != e && overlap(box, other.getBoundingClientRect())),
            cut: height && e.matches('figure, .matrix, tr')
                && (style.breakInside != 'avoid' || box.height > height),
            loose: e.matches('svg') && !e.closest('figure, .keys, .whole'),
        };
        for (const name in checks) {
            if (checks[name]) faults.push(`${name}: ${e.outerHTML.slice(0, 150)}`);
        }
    }
    return [faults, lightness(behind(document.body)) < .5];
}"""
# For each axis of each chart: where its ticks and its marks are, and what they say.
_AXES = """() => [...document.querySelectorAll('figure')].flatMap(figure => {
    const all = selector => [...figure.querySelectorAll(selector)];
    const at = (e, name) => parseFloat(e.getAttribute(name));
    const numbers = e => e.textContent.replaceAll(',', '').match(/-?\\d[\\d.]*/g) ?? [];
    const read = (selector, name, which = -1) =>
        all(selector).map(e => [at(e, name), numbers(e).at(which)]);
    const rows = (selector, name, text) => all(`li:has(${selector})`).map(e =>
        [at(e.querySelector(selector), name), numbers(e.querySelector(text))[0]]);
    const across = read('text:not([x="-9"], .date)', 'x');
    if (all('.dots').length) return [[across, rows('circle.chosen', 'cx', 'span')]];
    if (all('.bars').length) {
        const bars = rows('rect', 'width', 'b').filter(([_, text]) => text);
        return bars.length ? [[[[0, '0'], bars.find(([x]) => x == 100)], bars]] : [];
    }
    const up = [read('text[x="-9"]', 'y'), read('circle:has(title)', 'cy')];
    return across.length ? [up, [across, read('circle:has(title)', 'cx', -2)]] : [up];
})"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install chromium to test the page.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def reviewed(browser, subject, run, folder):
    """Check all that must hold of any page. Return its text, and the kinds of figure on it."""
    path, requests, errors = folder / "report.html", [], []
    path.write_text(render(subject), "utf-8")
    with browser.new_page(offline=True) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(path.as_uri())
        check_layout(page)
        check_charts(page)
        check_prices(page, run["summary"].get("prices", []))
        text = page.inner_text("body")
        assert (requests, errors) == ([path.as_uri()], [])
        check_words(text, subject)
        return text, check_figures(page, subject, run)


def check_layout(page):
    screens = product([PHONE, DESKTOP], ["screen"], ["light", "dark"])
    for (width, height), media, scheme in [(PAPER, "print", "dark"), *screens]:
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(media=media, color_scheme=scheme)
        faults, dark = page.evaluate(_FAULTS, height * (media == "print"))
        assert faults == []
        assert dark == ((media, scheme) == ("screen", "dark"))
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator(".verdict h2").first.bounding_box()["y"] < 400
        first = page.locator(".verdict .columns").first.bounding_box()
        assert first["y"] + first["height"] <= height
    if page.locator(".verdict").count() == 1:
        assert page.locator("nav").bounding_box()["y"] <= DESKTOP[1]


def check_charts(page):
    """Read each mark off its axis, as a reader would."""
    for ticks, marks in page.evaluate(_AXES):
        places, values = np.array(ticks, float).T
        line = np.polynomial.Polynomial.fit(places, values, 1)
        assert line(places) == pytest.approx(values, abs=1e-3 * np.ptp(values))
        for place, value in marks:
            assert 0 <= place <= 100
            rounding = 10.0 ** -len(value.partition(".")[2])
            assert line(place) == pytest.approx(float(value), abs=rounding + 1e-3 * np.ptp(values))


def check_prices(page, prices):
    rows = page.locator("#prices tbody tr")
    assert [tomllib.loads(x) for x in rows.locator("pre").all_inner_texts()] == [
        price["settings"] for price in prices
    ]
    assert [("Recommended" in x, "This run" in x) for x in rows.all_inner_texts()] == [
        (price["recommended"], price["current"]) for price in prices
    ]


def check_words(text, subject):
    summary, terminal = subject.summary, " ".join(describe(subject.summary))
    assert f"made on {subject.made:%Y-%m-%d}" in text
    assert "<code>" not in text and "`" not in text
    for said in text, terminal:
        assert not re.search(
            r"\bnan\b|None(?! are)|not defined|-0\.0*(?![\d.])|(?<![\d,.])1 \w+[^sa]s\b(?<!means)",
            said,
        )
        assert all(story(summary, figures) in said for figures in summary.attributes)
        plain, technical = (re.search(x, said) for x in ("Of 100|apart in", r"modred|\b[Qr] is"))
        assert (
            summary.attributes[0].crossing.today.value is None or plain.start() < technical.start()
        )


EXPECTED = {
    cases.easy: ["Of 100 new links", "Price list", "Recommended", "Oracle, any candidate"],
    cases.polarised: ["Of 100 new links", "Price list", "Oracle, same candidates"],
    cases.tiny: ["Too little evidence: the graph is too small", "too few people to compare"],
    cases.eighteen_groups: ["0.7508", "R 17", "country 17"],
    cases.numeric: ["apart in age", "replay against baselines", "Dormant", "Fewer than 10 people"],
    cases.inferred: ["had a value inferred", "covers them alone"],
    cases.released: ["0.09 (-0.79 to 0.90)", "no setting need reach", "Real outcomes", "Trends"],
    cases.odd_names: [*cases.ODD, "<b>few</b>", "некоторые", "(smaller groups)"],
}


@pytest.mark.parametrize("case", EXPECTED)
def test_a_run_of_each_kind(browser, case, tmp_path):
    text, _ = reviewed(browser, *case(), tmp_path)
    assert [part for part in EXPECTED[case] if part not in text] == []
    assert ("Today's links" in text) == (case is not cases.tiny)


@on_one_server
def test_a_job_over_several_nights(browser, neo, tmp_path):
    subject, run = cases.nightly(neo)
    text, kinds = reviewed(browser, subject, run, tmp_path)
    for section in "outcomes", "seen", "runs.*writing", "experiment.*links_per", "summary.*rules":
        assert any(re.match(section, kind) for kind in kinds), section
    fitted = neo.runs()[-1]["fitted_at"].to_native()
    for part in (
        f"fitted on {fitted:%Y-%m-%d}, by an earlier run",
        *("Fitted: none was stored", "Fitted: settings changed", "Kept", "Settings changed"),
        *("12 people are left out altogether", "88 people appear in no list"),
        *("Effect of suggestions", "Effect of fairness"),
    ):
        assert part in text


def test_a_wrong_figure_or_label_is_caught(browser):
    subject, run = cases.tiny()
    more = subject.summary.model_copy(update={"links": subject.summary.links + 1})
    with browser.new_page() as page:
        for wrong, fault in (
            (replace(subject, summary=more), "with # links"),
            (replace(subject, warning="It costs 4 hits."), "4 is from nowhere"),
        ):
            with pytest.raises(AssertionError, match=fault):
                check_figures(page, wrong, run)
