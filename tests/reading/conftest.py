import re
import shlex
import sys
from types import SimpleNamespace

import pytest
from typer.main import get_command

from qmlib import read_with_record
from qmlib.reading.options import Options
from qmlib.workbook import cli

COMMAND = get_command(cli.app)
ANSWER = re.compile(r"^  .*?: (\w+=.*) \(command line: (.*)\)$", re.MULTILINE)


@pytest.fixture
def save(tmp_path):
    def write(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def typed(save):
    return lambda text: save(text.replace(" / ", "\n") + "\n")


@pytest.fixture
def answer(monkeypatch):
    """Read a file that asks, pasting from each error the answer that holds the next of `choices`.

    The answers are pasted into Python and onto the command line, which must give the same options.
    """

    def from_command_line(path, words):
        passed = {}
        report = SimpleNamespace(analyze=lambda _, __, options, ___: passed.update(options))
        monkeypatch.setitem(sys.modules, "qmlib.workbook.analyze", report)
        monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
        COMMAND.main(["analyze", str(path), *words], standalone_mode=False)
        return Options(**{name: value for name, value in passed.items() if value is not None})

    def read(path, *choices, by=None):
        options, words = {"by": by}, ["--by", by] if by else []
        for choice in choices:
            with pytest.raises(ValueError) as error:
                read_with_record(path, **options)
            fits = [found for found in ANSWER.findall(str(error.value)) if choice in found[0]]
            assert fits, error.value
            options |= eval(f"dict({fits[0][0]})")
            words += shlex.split(fits[0][1])
        assert not choices or from_command_line(path, words) == Options(**options)
        return read_with_record(path, **options)

    return read
