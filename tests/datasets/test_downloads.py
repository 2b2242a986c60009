import hashlib
import socket
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from qmlib.datasets import downloads
from qmlib.datasets.downloads import DataUnavailableError, fetch

NAME, CONTENT = "hardwood/toy.txt", b"a small stand-in file"


@pytest.fixture
def waits(monkeypatch):
    """The pauses between tries, which are noted and skipped."""
    noted = []
    monkeypatch.setattr(time, "sleep", noted.append)
    return noted


@pytest.fixture
def faults():
    """What the server does to the next requests: an error's status, or None to hang up."""
    return []


@pytest.fixture
def served(tmp_path, monkeypatch, faults, waits):
    """The file as a server on loopback offers it, with an empty cache."""
    path = tmp_path / "site" / NAME
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if not faults:
                super().do_GET()
            elif status := faults.pop(0):
                self.send_error(status)

    handler = partial(Handler, directory=tmp_path / "site")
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


def test_a_file_missing_from_the_server_is_named_at_once(served, waits):
    served.unlink()
    with pytest.raises(DataUnavailableError, match=f"{NAME} could not be downloaded"):
        fetch(NAME)
    assert waits == []


def test_a_busy_server_or_a_dropped_connection_is_tried_again(served, faults):
    faults += [503, None, 429]
    assert fetch(NAME).read_bytes() == CONTENT
    assert faults == []


def test_a_server_that_stays_busy_is_given_up(served, faults):
    faults += [503] * 10
    with pytest.raises(DataUnavailableError, match="HTTPError"):
        fetch(NAME)
    assert len(faults) == 6


def test_no_connection_is_found_out_at_the_first_try(served, waits, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # it never listens
        monkeypatch.setenv("QMLIB_MIRROR", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(DataUnavailableError, match="ConnectionError"):
            fetch(NAME)
    assert waits == []


def test_a_supplied_file_is_used_in_place_and_checked(served, tmp_path, monkeypatch):
    monkeypatch.setenv("QMLIB_DATA", str(tmp_path / "site"))
    assert fetch(NAME) == served
    served.write_bytes(b"altered")
    with pytest.raises(DataUnavailableError, match="altered"):
        fetch(NAME)
