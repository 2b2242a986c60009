"""Clocks for calls and for commands."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil

QMLIB = Path(sys.executable).with_name("qmlib")


def timed(call, patience=1.5):
    """The best time of repeated calls, and a result. A first call, untimed, loads and compiles."""
    result, times = call(), []
    while len(times) < 2 or sum(times) < patience:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times), result


def run(*command, **environment):
    """Run a command to its end, and return the time it took."""
    start = time.perf_counter()
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - start


def watched(*command):
    """Run a command; return its time, its output and the peak memory of all its processes."""
    with TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return time.perf_counter() - start, output.read(), peak


def as_time(seconds):
    value, unit = (seconds, "s") if seconds >= 0.9995 else (1000 * seconds, "ms")
    return f"{value:.3g} {unit}"


def as_size(size):
    return f"{size / 1e6:,.0f} MB"
