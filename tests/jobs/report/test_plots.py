"""Saving plots."""

import matplotlib
import pytest

from unbubble import UnbubbleError
from unbubble.jobs.report.plots import new_figure, save, series


@pytest.mark.parametrize(("ending", "start"), [("PNG", b"\x89PNG"), ("svg", b"<?"), ("pdf", b"%P")])
def test_a_plot_is_repeatable_and_takes_any_text(tmp_path, ending, start):
    text = r"$\nonsense{ and ^$"
    paths = [tmp_path / f"{name}.{ending}" for name in "ab"]
    for path in paths:
        figure, (axes,) = new_figure()
        axes.plot([0, 1], label=text, **series(9))
        axes.set(title=text, xticks=[0, 1], xticklabels=[text, text])
        axes.legend()
        save(figure, path)
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert matplotlib.rcParams["svg.hashsalt"] is None


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(UnbubbleError, match=r"\.png, \.svg or \.pdf"):
        save(new_figure()[0], tmp_path / "plot.jpg")
    assert not list(tmp_path.iterdir())
