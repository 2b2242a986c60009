import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from qmlib.datasets import downloads
from qmlib.datasets.downloads import DataUnavailableError, fetch

NAME, CONTENT = "hardwood/toy.txt", b"a small stand-in file"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file as a server on loopback offers it, with an empty cache."""
    path = tmp_path / "site" / NAME
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    monkeypatch.setattr(downloads, "checksums", lambda: {NAME: hashlib.sha256(CONTENT).hexdigest()})
    monkeypatch.delenv("QMLIB_DATA", raising=False)
    monkeypatch.delenv("QMLIB_OFFLINE", raising=False)
    monkeypatch.setenv("QMLIB_CACHE", str(tmp_path / "cache"))
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setenv("QMLIB_MIRROR", f"http://127.0.0.1:{server.server_port}")
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield path
        server.shutdown()


def test_a_download_is_cached_and_then_works_offline(served, monkeypatch):
    assert fetch(NAME).read_bytes() == CONTENT
    served.unlink()
    monkeypatch.setenv("QMLIB_OFFLINE", "1")
    assert fetch(NAME).read_bytes() == CONTENT


@pytest.mark.parametrize("damaged", [CONTENT[:-3], CONTENT.upper()])
def test_a_truncated_or_altered_download_is_refused_and_not_cached(served, tmp_path, damaged):
    served.write_bytes(damaged)
    with pytest.raises(DataUnavailableError, match="wrong hash"):
        fetch(NAME)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_damaged_cache_is_downloaded_again(served):
    fetch(NAME).write_bytes(b"damaged")
    assert fetch(NAME).read_bytes() == CONTENT


def test_offline_forbids_the_download_and_says_how_to_supply_the_file(served, monkeypatch):
    monkeypatch.setenv("QMLIB_OFFLINE", "1")
    with pytest.raises(DataUnavailableError, match="QMLIB_DATA=FOLDER"):
        fetch(NAME)


def test_a_file_missing_from_the_server_is_named(served):
    served.unlink()
    with pytest.raises(DataUnavailableError, match=f"{NAME} could not be downloaded"):
        fetch(NAME)


def test_a_supplied_file_is_used_in_place_and_checked(served, tmp_path, monkeypatch):
    monkeypatch.setenv("QMLIB_DATA", str(tmp_path / "site"))
    assert fetch(NAME) == served
    served.write_bytes(b"altered")
    with pytest.raises(DataUnavailableError, match="altered"):
        fetch(NAME)
