"""Adding a member to a top-level mapping in YAML and taking it out, as text.

Every function raises `ValueError` for text that it cannot read or edit.
"""

import json
import re
from typing import Any

import yaml

from memwiki.install.jsonc import newline


def loads(text: str) -> Any:
    try:
        settings = yaml.safe_load(text) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(getattr(error, "problem", None) or "it is not YAML") from None
    if isinstance(settings, dict):  # a key with nothing below it
        return {key: value for key, value in settings.items() if value is not None}
    return settings


def put(text: str, location: tuple[str, ...], value: object) -> str:
    (section, key), end = location, newline(text)
    expected = loads(text)
    expected[section] = {**expected.get(section, {}), key: value}
    if not (header := _header(text, section)):
        text += ("" if text.endswith("\n") or not text else end) + f"{section}:{end}"
    at = header.end() if header else len(text)
    sibling = re.match(r"(?:[ \t]*(?:#.*)?\r?\n)*( +)\S", text[at:])
    line = f"{sibling[1] if sibling else '  '}{key}: {json.dumps(value, ensure_ascii=False)}{end}"
    if loads(edited := text[:at] + line + text[at:]) != expected:
        raise ValueError(f'"{section}" is not written as an indented block')
    return edited


def drop(text: str, location: tuple[str, ...]) -> str:
    section, key = location
    if not (header := _header(text, section)):
        return text
    head, body = text[: header.end()], text[header.end() :]
    if not (first := re.search(r"(?m)^( +)[^\s#]", body)):
        return text
    body = re.sub(rf"(?m)^{first[1]}{key}:.*\n?(?:{first[1]} .*\n?)*", "", body, count=1)
    return (head if section in loads(head + body) else text[: header.start(1)]) + body


def _header(text: str, section: str) -> re.Match[str] | None:
    return re.search(rf"(?m)^\ufeff?({section}:)[ \t]*(?:#.*)?\r?\n", text)
