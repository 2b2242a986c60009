import json
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from qmlib.report import folder as report_folder
from qmlib.report.folder import RECORD, check_free, files_in, publish

OLD = {"report.html": "old", "report.ipynb": "old", "figures/pca.png": "old"}
NEW = {"report.html": "new", "report.ipynb": "new", "figures/tree.png": "new"}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


@pytest.fixture
def out(tmp_path):
    publish(fill(tmp_path / "old", OLD), tmp_path / "out", print)
    return tmp_path / "out"


@pytest.fixture
def staged(tmp_path):
    return fill(tmp_path / "new", NEW)


def test_a_second_report_leaves_nothing_stale_and_spares_other_files(out, staged):
    fill(out, {"notes.txt": "mine", "figures/mine.png": "mine"})
    publish(staged, out, print)
    assert contents(out) == NEW | {"notes.txt": "mine", "figures/mine.png": "mine"}


def test_a_strangers_file_stops_the_whole_report(out, staged):
    fill(out, {"figures/tree.png": "mine"})
    with pytest.raises(ValueError, match=r"figures/tree\.png, which this command did not write"):
        publish(staged, out, print)
    assert contents(out) == OLD | {"figures/tree.png": "mine"}


def test_edits_are_kept_each_time(out, staged):
    said = []
    for text in ("first", "second"):
        fill(out, {"report.ipynb": text, "figures/pca.png": "retouched"})
        publish(staged, out, said.append)
    kept = {"edited1_report.ipynb": "first", "edited2_report.ipynb": "second"}
    assert contents(out) == NEW | kept | {"figures/pca.png": "retouched"}
    assert "edited2_report.ipynb" in said[1]


def test_a_record_cannot_reach_outside_its_folder(out, staged):
    outside = fill(out.parent, {"thesis.txt": "old"}) / "thesis.txt"
    prints = json.loads((out / RECORD).read_text())["report.html"]
    record = json.loads((out / RECORD).read_text()) | {
        "../thesis.txt": prints,
        str(outside): prints,
    }
    (out / RECORD).write_text(json.dumps(record))
    publish(staged, out, print)
    assert outside.read_text() == "old"


def test_a_full_disk_leaves_the_earlier_report(out, staged, monkeypatch):
    def fail(source, target, **_):
        fill(Path(target), {"report.html": "ne"})
        raise OSError("No space left on device")

    monkeypatch.setattr(report_folder.shutil, "copytree", fail)
    with pytest.raises(OSError, match="No space"):
        publish(staged, out, print)
    assert contents(out) == OLD


def test_an_interrupt_cannot_mix_two_reports(out, staged):
    fill(out, {"report.html": "edited"})  # so that `say` is called in the middle of the swap
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        publish(staged, out, lambda _: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, previous)
    assert contents(out) == NEW | {"edited1_report.html": "edited"}


def test_a_run_after_a_crash_in_the_swap_tidies_up(out, staged, tmp_path, monkeypatch):
    replace = Path.replace

    def crash(file, target):
        if file.name == "report.ipynb":
            raise OSError("crash")
        return replace(file, target)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="crash"):
        patch.setattr(Path, "replace", crash)
        publish(staged, out, print)
    publish(tmp_path / "old", out, print)
    assert contents(out) == OLD


def test_runs_at_once_leave_one_whole_report(out, staged, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda one: publish(one, out, print), [staged, tmp_path / "old"] * 4))
    assert contents(out) in (OLD, NEW)


def test_a_file_is_no_folder(out):
    with pytest.raises(ValueError, match="not a folder"):
        check_free(out / "report.html" / "below", [])


def test_a_report_among_the_images_is_not_data(out):
    folder = fill(out, dict.fromkeys(["a.png", "b/c.JPG", "b/notes.txt", ".cache/d.txt"], ""))
    assert files_in(folder) == ([folder / "a.png", folder / "b/c.JPG"], ["b/notes.txt"])
    with pytest.raises(ValueError, match="two or more images"):
        files_in(folder / "b")
