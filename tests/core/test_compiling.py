import errno
import os
import subprocess
import sys

import numba
import pytest

from qmlib.core.compiling import compiled

PROGRAM = """
from qmlib.core.compiling import compiled

@compiled
def double(number):
    return 2 * number

print(double(21))
"""


@pytest.mark.parametrize("writable", [True, False])
def test_loops_run_whether_or_not_a_cache_can_be_written(tmp_path, writable):
    script = tmp_path / "script.py"
    script.write_text(PROGRAM)
    if not writable:
        (tmp_path / "__pycache__").touch()  # a file in a folder's place stops even root
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(script))
    assert (
        subprocess.check_output([sys.executable, script], env=os.environ | nowhere).strip() == b"42"
    )
    assert any(tmp_path.rglob("*.nbi")) == writable


def test_a_loop_is_renewed_when_one_that_it_calls_changes(tmp_path):
    head = "from qmlib.core.compiling import compiled\n"
    caller = "from inner import inner\nprint(compiled(lambda: inner())())"
    (tmp_path / "outer.py").write_text(head + caller)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for value in (1, 22):
        (tmp_path / "inner.py").write_text(f"{head}inner = compiled(lambda: {value})")
        output = subprocess.check_output([sys.executable, tmp_path / "outer.py"], env=environment)
        assert int(output) == value


def double(number):
    return 2 * number


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 40])
def test_a_damaged_cache_is_mended(cache, pattern, kept):
    compiled(double)(21)
    (file,) = cache.rglob(pattern)
    file.write_bytes(file.read_bytes()[:kept])
    assert compiled(double)(21) == 42
    again = compiled(double)
    assert again(21) == 42
    assert again.stats.cache_hits


def test_a_full_cache_is_harmless(cache, monkeypatch):
    def refuse(*paths):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    assert compiled(double)(21) == 42
    assert not any(cache.rglob("*.nb*"))
