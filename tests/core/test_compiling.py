import os
import subprocess
import sys

import pytest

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
