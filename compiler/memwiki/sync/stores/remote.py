"""Where the shared copy lives."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from memwiki.core.errors import MemwikiError

_EXAMPLES = "Write it as s3://bucket/prefix or file:///folder."


@dataclass(frozen=True)
class BucketRemote:
    bucket: str
    prefix: str  # empty, or ending in a slash

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.prefix}".rstrip("/")


@dataclass(frozen=True)
class FolderRemote:
    folder: Path

    def __str__(self) -> str:
        return f"file://{self.folder}"


Remote = BucketRemote | FolderRemote


def parse_remote(url: str) -> Remote:
    if not url.strip():
        raise MemwikiError("No remote is set. Run `memwiki setup --remote s3://bucket/prefix`.")
    scheme, _, rest = url.strip().partition("://")
    host, slash, path = rest.partition("/")
    if "@" in host or (scheme.lower() == "s3" and ":" in host and "@" in path):
        raise MemwikiError("The remote holds credentials. Move them to an AWS profile.")
    if scheme.lower() == "s3":
        parts = [part for part in path.split("/") if part]
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]{1,254}", host, re.ASCII):
            raise MemwikiError(f"The remote {url!r} has no valid bucket name. {_EXAMPLES}")
        if {".", ".."} & set(parts) or not path.isprintable():
            raise MemwikiError(f"The remote {url!r} has no valid prefix. {_EXAMPLES}")
        return BucketRemote(host, "".join(f"{part}/" for part in parts))
    if scheme.lower() == "file":
        folder = unquote(path)
        if host not in ("", "localhost", "~") or not slash or not folder.isprintable():
            raise MemwikiError(f"The remote {url!r} names no absolute folder. {_EXAMPLES}")
        return FolderRemote((Path.home() if host == "~" else Path("/")) / folder)
    raise MemwikiError(f"The remote {url!r} is of no known kind. {_EXAMPLES}")
