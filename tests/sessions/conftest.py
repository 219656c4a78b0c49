import pytest

from tests.support.sessions import Session, sections_of


@pytest.fixture
def session(shop):
    return Session(shop)


@pytest.fixture
def handoff(session):
    return lambda: sections_of(session.handoff.read_text())
