"""The objects in the bucket, as docs/bucket-format.md defines them. Readers trust none."""

import gzip
import hashlib
import json
import os
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memwiki.core.errors import NewerFormatError

FORMAT = 1
HEADS, RECORDS, PACKS, MIRROR, SITE = "heads", "records", "packs", "wiki", "site"
BROKEN = ".broken"

LARGEST_FILE = 32_000_000
LARGEST_PACK = 40_000_000
LARGEST_RECORD = 256_000_000
LATEST_TIME = 2**63 - 1

NAME = re.compile(r"\d{1,9}-[0-9a-f]{64}", re.ASCII)
_HASH = re.compile(r"[0-9a-f]{64}")
_ID = re.compile(r"[0-9a-f]{20}")
_TEXT = re.compile(r"[^\ud800-\udfff]{1,4096}")


class DamageError(ValueError):
    """An object is not what its name or the format promises."""


class Version(NamedTuple):
    """One state of one file. It is live until some record retires its id."""

    id: str
    path: str
    content: str  # a hash
    parents: tuple[str, ...] = ()
    purges: tuple[str, ...] = ()  # those that cover the path and that its writer had applied
    is_merge: bool = False
    modified: int = 0  # the file's time in nanoseconds, or 0. It dates a page and decides nothing


@dataclass(frozen=True)
class Record:
    parents: Sequence[str] = ()
    versions: Sequence[Version] = ()
    retired: Sequence[str] = ()
    packs: dict[str, list[str]] = field(default_factory=dict)  # the hashes that each holds
    is_snapshot: bool = False  # it repeats all that matters of its parents

    @property
    def is_empty(self) -> bool:
        return not (self.versions or self.retired)


class Sealed(NamedTuple):
    name: str
    body: bytes


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def random_id() -> str:
    return os.urandom(10).hex()


def derived_id(*ingredients: object) -> str:
    """The id that every machine gives to the same merge."""
    return hash_of(json.dumps(ingredients).encode())[:20]


def epoch_of(name: str) -> int:
    """How many purges the object's writer had applied."""
    return int(name.partition("-")[0])


def seal_pack(epoch: int, contents: Sequence[bytes]) -> Sealed:
    return _seal(epoch, {}, contents)


def seal_record(epoch: int, record: Record, contents: Sequence[bytes] = ()) -> Sealed:
    header = {
        "parents": record.parents,
        "versions": [version._asdict() for version in record.versions],
        "retired": record.retired,
        "packs": record.packs,
        "is_snapshot": record.is_snapshot,
    }
    return _seal(epoch, header, contents)


def open_pack(sealed: Sealed) -> list[bytes]:
    return _open(sealed, LARGEST_PACK)[1]


def open_record(sealed: Sealed) -> tuple[Record, list[bytes]]:
    header, contents = _open(sealed, LARGEST_RECORD)
    try:
        packs = header["packs"]
        record = Record(
            parents=_texts(header["parents"], NAME),
            versions=[_version(fields) for fields in header["versions"]],
            retired=_texts(header["retired"], _ID),
            packs={name: list(_texts(packs[name], _HASH)) for name in _texts(packs, NAME)},
            is_snapshot=header["is_snapshot"] is True,
        )
    except (KeyError, TypeError) as error:
        raise DamageError("a field is missing or of the wrong type") from error
    return record, contents


def _seal(epoch: int, header: dict[str, Any], contents: Sequence[bytes]) -> Sealed:
    # The salt keeps a name from being written again just as a collector deletes it.
    common = {"format": FORMAT, "salt": random_id(), "sizes": list(map(len, contents))}
    line = json.dumps(common | header, separators=(",", ":")).encode() + b"\n"
    body = gzip.compress(b"".join([line, *contents]), compresslevel=5, mtime=0)
    return Sealed(f"{epoch}-{hash_of(body)}", body)


def _open(sealed: Sealed, limit: int) -> tuple[dict[str, Any], list[bytes]]:
    if not sealed.name.endswith(f"-{hash_of(sealed.body)}"):
        raise DamageError("it does not have the hash that names it")
    try:
        inflater = zlib.decompressobj(wbits=31)
        line, _, rest = inflater.decompress(sealed.body, limit).partition(b"\n")
        if not inflater.eof:
            raise DamageError("it is cut short or too large")
        header = json.loads(line)
        if header["format"] > FORMAT:
            raise NewerFormatError("The remote", header["format"])
        contents, start = [], 0
        for size in header["sizes"]:
            if not 0 <= size <= min(LARGEST_FILE, len(rest) - start):
                raise DamageError("a content has an impossible size")
            contents.append(rest[start : start + size])
            start += size
    except (zlib.error, ValueError, KeyError, TypeError, RecursionError) as error:
        raise DamageError(str(error)) from error
    return header, contents


def _version(fields: dict[str, Any]) -> Version:
    version = Version(
        _text(fields["id"], _ID),
        _text(fields["path"], _TEXT),
        _text(fields["content"], _HASH),
        _texts(fields["parents"], _ID),
        _texts(fields["purges"], _TEXT),
        fields["is_merge"] is True,
        fields.get("modified", 0),
    )
    if type(version.modified) is not int or not 0 <= version.modified <= LATEST_TIME:
        raise DamageError("a time is malformed")
    return version


def _texts(values: Iterable[str], pattern: re.Pattern[str]) -> tuple[str, ...]:
    return tuple(_text(value, pattern) for value in values)


def _text(value: str, pattern: re.Pattern[str]) -> str:
    if not pattern.fullmatch(value):
        raise DamageError("a name, id or hash is malformed")
    return value
