import re
import shlex

import pytest
from typer.testing import CliRunner

from qmlib import read_with_record
from qmlib.workbook import analyze, cli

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

    The answers are pasted into Python and onto the command line, which must give the same table.
    """

    def from_command_line(path, words):
        passed = {}
        monkeypatch.setattr(analyze, "analyze", lambda _, __, options, ___: passed.update(options))
        monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
        assert CliRunner().invoke(cli.app, ["analyze", str(path), *words]).exit_code == 0
        return read_with_record(path, **{n: v for n, v in passed.items() if v is not None})[0]

    def read(path, *choices, by=None):
        options, words = {"by": by}, ["--by", by] if by else []
        for choice in choices:
            with pytest.raises(ValueError) as error:
                read_with_record(path, **options)
            fits = [found for found in ANSWER.findall(str(error.value)) if choice in found[0]]
            assert fits, error.value
            options |= eval(f"dict({fits[0][0]})")
            words += shlex.split(fits[0][1])
        table, record = read_with_record(path, **options)
        assert not choices or from_command_line(path, words) == table
        return table, record

    return read
