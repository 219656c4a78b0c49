"""Editing JSON as text, so that comments, trailing commas and layout outlive the edit.

Every function raises `json.JSONDecodeError` for text that it cannot read.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

Location = tuple[str | int, ...]  # the keys and indexes that lead to a value

_GAP = re.compile(r"(?>(?:[ \t\r\n\ufeff]+|//[^\r\n]*|/\*.*?\*/)*)", re.DOTALL)
_LINE_END = re.compile(r"[ \t]*\r?\n")
_CLOSERS = {"{": "}", "[": "]"}
_DEEPEST = 100
_read_scalar = json.JSONDecoder().raw_decode


@dataclass
class _Node:
    value: Any
    start: int
    end: int
    items: list["_Item"] = field(default_factory=list)

    def item(self, key: str | int) -> "_Item":
        # Of two equal keys the last one counts, as in JavaScript.
        return next(item for item in reversed(self.items) if item.key == key)


@dataclass
class _Item:
    key: str | int
    start: int
    node: _Node
    comma: int | None


def is_blank(text: str) -> bool:
    return _skip(text, 0) == len(text)


def is_strict(text: str) -> bool:
    """Whether it has no comment, trailing comma or byte order mark."""
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def loads(text: str) -> Any:
    return {} if is_blank(text) else _find(text, ()).value


def _source(text: str, location: Location) -> str:
    node = _find(text, location)
    return text[node.start : node.end]


def newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def replace(text: str, location: Location, value: object) -> str:
    node = _find(text, location)
    return text[: node.start] + json.dumps(value, ensure_ascii=False) + text[node.end :]


def append(text: str, location: Location, value: object, *, key: str | None = None) -> str:
    """Add a last element to an array or, with `key`, a last member to an object."""
    parent = _find(text, location)
    last = parent.items[-1] if parent.items else None
    label = "" if key is None else f"{json.dumps(key)}: "
    closer = parent.end - 1
    at = len(text[:closer].rstrip())  # after any comment that follows the last item
    step, outer = _indent_step(text), _indent_at(text, parent.start)

    if last and "\n" not in text[parent.start : closer]:
        addition = f" {label}{json.dumps(value, ensure_ascii=False)}"
    else:
        indent = _indent_at(text, last.start) if last else outer + step
        lines = (label + json.dumps(value, indent=step, ensure_ascii=False)).split("\n")
        addition = "".join(newline(text) + indent + line for line in lines)

    if last is None:
        return text[:at] + addition + newline(text) + outer + text[closer:]
    if last.comma is not None:
        return f"{text[:at]}{addition},{text[at:]}"
    return f"{text[: last.node.end]},{text[last.node.end : at]}{addition}{text[at:]}"


def remove(text: str, location: Location) -> str:
    """Undo `append`, or take out any other item."""
    parent = _find(text, location[:-1])
    item = parent.item(location[-1])
    head, tail = text[: item.start].rstrip(" \t"), text[item.node.end :]
    if item.comma is not None:
        tail = text[item.node.end : item.comma] + text[item.comma + 1 :]
    elif len(parent.items) > 1 and (comma := parent.items[-2].comma):
        head = head[:comma] + head[comma + 1 :]

    if len(head.rstrip()) == parent.start + 1 and tail.lstrip()[0] in "]}":
        return head.rstrip() + tail.lstrip()
    if head.endswith("\n") and _LINE_END.match(tail):
        head = head.removesuffix("\n").removesuffix("\r")
    return head + tail


def put(text: str, location: tuple[str, ...], value: object) -> str:
    """Add a member, and whichever of the objects around it are missing."""
    if is_blank(text):
        end = newline(text)
        text += (end if "/" in text else "") + "{}" + end  # a comment may lack its line end
    node, depth = _find(text, ()), 0
    while depth < len(location) - 1 and location[depth] in node.value:
        node, depth = node.item(location[depth]).node, depth + 1
    for key in reversed(location[depth + 1 :]):
        value = {key: value}
    return append(text, location[:depth], value, key=location[depth])


def drop(text: str, location: Location) -> str:
    """Take out an item, and whichever of the containers around it that leaves empty."""
    text = remove(text, location)
    while (location := location[:-1]) and _source(text, location) in ("[]", "{}"):
        text = remove(text, location)
    return text


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line.removesuffix(line.lstrip(" \t"))


def _indent_step(text: str) -> str:
    items = _find(text, ()).items
    return (_indent_at(text, items[0].start) if items else "") or "  "


def _find(text: str, location: Location) -> _Node:
    node = _read(text, _skip(text, 0), depth=0)
    if (rest := _skip(text, node.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, rest)
    for key in location:
        node = node.item(key).node
    return node


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _read(text: str, start: int, depth: int) -> _Node:
    closer = _CLOSERS.get(text[start : start + 1])
    if closer is None:
        value, end = _read_scalar(text, start)
        return _Node(value, start, end)
    if depth > _DEEPEST:
        raise json.JSONDecodeError("Nested too deeply", text, start)

    items: list[_Item] = []
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        if items and items[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, position)
        key, value_start = _read_key(text, position) if closer == "}" else (len(items), position)
        node = _read(text, value_start, depth + 1)
        after = _skip(text, node.end)
        comma = after if text.startswith(",", after) else None
        items.append(_Item(key, position, node, comma))
        position = after if comma is None else _skip(text, comma + 1)
    values = {item.key: item.node.value for item in items}
    return _Node(values if closer == "}" else list(values.values()), start, position + 1, items)


def _read_key(text: str, start: int) -> tuple[str, int]:
    """A member's name, and where its value starts."""
    if not text.startswith('"', start):
        raise json.JSONDecodeError("Expecting a name in double quotes", text, start)
    key, end = _read_scalar(text, start)
    colon = _skip(text, end)
    if not text.startswith(":", colon):
        raise json.JSONDecodeError("Expecting ':'", text, colon)
    return key, _skip(text, colon + 1)
