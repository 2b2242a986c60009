import os
import subprocess
import sys
import zipfile

from qmlib.core.paths import ROOT


def test_a_wheel_runs_outside_the_checkout_and_stays_unchanged(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    site, work = tmp_path / "site", tmp_path / "work"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    work.mkdir()
    before = set(site.rglob("*"))
    environment = {**os.environ, "PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    program = f"from qmlib.workbook import cli; assert {str(site)!r} in cli.__file__; cli.app()"
    command = [sys.executable, "-c", program, "reproduce", "03"]
    subprocess.run(command, cwd=work, env=environment, check=True)
    assert (work / "figures/quantile/fig12.png").exists()
    assert (work / "figures/notebooks/03_oil_clustering.ipynb").exists()
    assert set(site.rglob("*")) == before
