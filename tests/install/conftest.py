from pathlib import Path

import pytest
from click.testing import CliRunner

from memwiki.cli import memwiki


@pytest.fixture
def cli():
    def run(*arguments):
        return CliRunner().invoke(memwiki, arguments, catch_exceptions=False)

    return run


@pytest.fixture
def install(cli):
    return lambda agent="claude-code": cli("install-hooks", "--agent", agent, "--apply")


@pytest.fixture
def settings_file():
    """Claude Code's, not written yet."""
    path = Path.home() / ".claude" / "settings.json"
    path.parent.mkdir()
    return path
