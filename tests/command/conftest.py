import pytest
from click.testing import CliRunner

from suredenoise.cli.commands import commands


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(line, status=0, stdin=None):
        result = CliRunner().invoke(commands, line, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
