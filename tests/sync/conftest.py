import pytest

from memwiki.core.settings import SyncConfig
from memwiki.sync.stores.connect import connect
from tests.sync.machines import Machine


@pytest.fixture
def config(tmp_path):
    """A folder remote. Modules that need S3 override this."""
    (tmp_path / "remote").mkdir()
    return SyncConfig(f"file://{tmp_path}/remote")


@pytest.fixture
def store(config):
    return connect(config)


@pytest.fixture
def new_machine(tmp_path, config, store):
    return lambda name: Machine(tmp_path / name, config, store)


@pytest.fixture
def desk(new_machine):
    return new_machine("desk")


@pytest.fixture
def laptop(new_machine):
    return new_machine("laptop")
