import pytest
from click.testing import CliRunner

from solver.cli import main
from tests.cli.positions import TWO_MOVES


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    """Return a function that runs the CLI beside `end.txt`, and returns stdout, or stderr for status 2."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "end.txt").write_text(TWO_MOVES)

    def run(command, text=None, status=0):
        arguments = command.split() if isinstance(command, str) else command
        result = CliRunner().invoke(main, arguments, input=text, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status == 2 else result.stdout

    return run
