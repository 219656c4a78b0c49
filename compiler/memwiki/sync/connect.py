"""From settings to a store."""

from typing import TYPE_CHECKING, NamedTuple

from memwiki.core.config import SyncConfig
from memwiki.sync.folder import FolderStore
from memwiki.sync.remote import FolderRemote, parse_remote

if TYPE_CHECKING:
    from memwiki.sync.s3 import S3Store


class Patience(NamedTuple):
    timeout: float = 10  # seconds of silence that end one attempt
    attempts: int = 6


PATIENT = Patience()


def connect(config: SyncConfig, patience: Patience = PATIENT) -> "FolderStore | S3Store":
    remote = parse_remote(config.remote)
    if isinstance(remote, FolderRemote):
        return FolderStore(remote.folder)

    from memwiki.sync.s3 import S3Store  # importing boto3 takes a quarter of a second

    return S3Store(remote, config, *patience)
