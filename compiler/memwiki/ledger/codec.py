"""JSON by msgspec, which is several times quicker than the standard library but also stricter."""

import codecs
import json
from typing import Any

import msgspec


def encode(value: object) -> bytes:
    """One compact line. Half a character becomes a question mark."""
    try:
        return msgspec.json.encode(value) + b"\n"
    except UnicodeEncodeError:
        text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
        return text.encode("utf-8", "replace") + b"\n"


def decode_leniently(line: bytes) -> Any:
    """Agents also write NaN, half characters and bytes that are not UTF-8."""
    try:
        return msgspec.json.decode(line)
    except ValueError:
        return json.loads(line.removeprefix(codecs.BOM_UTF8).decode("utf-8", "replace"))
