import pytest

from tests.publish.wikis import Wiki
from tests.support.browser import chromium, tab

__all__ = ["chromium", "tab"]


@pytest.fixture
def wiki(home):
    return Wiki(home)
