"""The bars, as a reader in JupyterLab sees them."""

from contextlib import suppress
from types import SimpleNamespace

import IPython
import IPython.display
import pytest

from qmlib.core.progress import progress


@pytest.fixture
def lab(monkeypatch):
    """A kernel whose `shown` lists what it was sent, and whose clock runs only on `wait`."""
    lab = SimpleNamespace(shown=[], request={"allow_stdin": True}, now=0.0)
    lab.wait = lambda seconds: setattr(lab, "now", lab.now + seconds)

    def show(content, raw):
        lab.shown.append(content.get("text/plain", ""))

    kernel = SimpleNamespace(get_parent=lambda: {"content": lab.request})
    handle = SimpleNamespace(display=show, update=show)
    monkeypatch.setattr(IPython, "get_ipython", lambda: SimpleNamespace(kernel=kernel))
    monkeypatch.setattr(IPython.display, "DisplayHandle", lambda: handle)
    monkeypatch.setattr("tqdm.std.time", lambda: lab.now)
    return lab


def test_a_quick_job_sends_nothing(lab):
    assert list(progress(range(1000), "Quick")) == list(range(1000))
    assert lab.shown == []


def test_only_the_outermost_job_shows_a_bar_a_few_times_a_second(lab):
    for _ in progress(range(1000), "Outer"):
        for _ in progress(range(2), "Inner"):
            lab.wait(0.005)
    assert {line.partition(":")[0] for line in lab.shown} == {"Outer", ""}
    assert len(lab.shown) <= 5 * lab.now
    assert lab.shown[-1] == ""


@pytest.mark.parametrize("ending", ["break", "raise"])
def test_a_loop_that_ends_early_wipes_its_bar_and_makes_way_for_the_next(lab, ending):
    for description in ("First", "Second"):
        with suppress(KeyboardInterrupt):
            for step in progress(range(100), description):
                lab.wait(1)
                if step == 3 and ending == "raise":
                    raise KeyboardInterrupt
                if step == 3:
                    break
        assert any(line.startswith(description) for line in lab.shown)
        assert lab.shown[-1] == ""


def test_a_run_that_nobody_watches_shows_no_bar(lab):
    lab.request["allow_stdin"] = False
    for _ in progress(range(5), "Slow"):
        lab.wait(1)
    assert lab.shown == []
