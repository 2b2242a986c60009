"""The command line, short of running a notebook."""

from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from qmlib.workbook.cli import app


@pytest.fixture
def given(monkeypatch):
    """The options that reach `analyze`, which is replaced."""
    given = {}

    def analyze(path, out, options, say):
        given.update({name: value for name, value in options.items() if value is not None})
        say(f"Analysing {path}")

    monkeypatch.setattr("qmlib.workbook.analyze.analyze", analyze)
    return given


def test_options_arrive_under_the_names_of_read_table(given):
    options = "--by a --by b --clusters 3 --variable x --bounds 0 9 --role c=lower --min-rows 2"
    CliRunner().invoke(app, ["analyze", "table.csv", "--out", "here", *options.split()])
    assert given == {
        "by": ["a", "b"],
        "n_clusters": 3,
        "variables": ["x"],
        "bounds": [0, 9],
        "roles": {"c": "lower"},
        "min_rows": 2,
    }


def test_a_name_that_the_output_cannot_encode_does_not_stop_the_command(given):
    result = CliRunner(charset="cp1252").invoke(app, ["analyze", "Łódź.csv"])
    assert (result.exit_code, given) == (0, {})
    assert result.output == "Analysing \\u0141ód\\u017a.csv\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["77"], "no notebook '77'"), (["01", "-p", "sise=2"], "no parameter 'sise'")],
)
def test_an_unknown_notebook_or_parameter_is_an_error(tmp_path, arguments, message):
    command = ["reproduce", "--out", str(tmp_path), *arguments]
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == 1
    assert result.stderr.startswith(f"Error: There is {message}")


def test_the_version_is_that_of_the_installed_package():
    result = CliRunner().invoke(app, ["--version"])
    assert (result.exit_code, result.stdout) == (0, f"qmlib {version('qmlib')}\n")
