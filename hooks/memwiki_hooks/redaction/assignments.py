"""Secrets that only their name gives away: in shell, YAML, nested JSON, XML, flags and prose."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PASSWORDS = ("password", "passwd", "passphrase", "passwort")
_SECRETS = ("secret", "token", "credential", "credentials", "apikey", "secretkey", "accesskey")
# These name a secret only beside a value that looks made by a machine.
_DOUBTFUL = ("key", "auth", "authorization", "sig", "signature", "pass", "pwd", "secrets")
_KEY_KINDS = frozenset(
    "api secret access private signing encryption license licence master auth account client "
    "app session shared subscription service deploy admin".split()
)
_SUFFIXES = frozenset("base value prod production staging dev test old new hex".split())
_NOT_VALUES = frozenset(
    "true false none null nil undefined yes no str string int bool bytes any optional required "
    "number boolean bearer basic token password secret write read".split()
)

_NAME_END = r"pass|pwd|secret|token|key|credential|auth|sig"
_SEPARATOR = r"""\\*["']?\]?(?P<sign>[ \t]*(?::=|=>|=(?!=)|:(?!:))[ \t]*|>| (?:is|ist) | +)"""
_VALUE = (
    r"""(?P<quote>\\*["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\[\\"']|.)){1,2000}+)"""
    r"""|[|>][+-]?\n(?P<block>(?P<indent>[ \t]+).*(?:\n(?P=indent).*)*)"""
    r"""|(?P<bare>[^\s"'`\\]{1,2000})"""
)
_NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.")
_LONGEST_NAME = 80


def assigned_secrets(text: str) -> Iterator[tuple[int, int]]:
    for match in re.finditer(rf"((?i:{_NAME_END})[\w-]{{0,30}}+){_SEPARATOR}", text):
        start = match.start()
        while start > max(match.start() - _LONGEST_NAME, 0) and text[start - 1] in _NAME_CHARACTERS:
            start -= 1
        name = text[start : match.end(1)]
        certainty = _certainty(name)
        sign = match["sign"].strip()
        if certainty and _assigns(name, sign, certainty, text[start - 1 : start]):
            value = re.compile(_VALUE).match(text, match.end())
            span = value and _secret_in(value, name, sign, certainty, start)
            if span:
                yield span


def _certainty(name: str) -> str:
    """Rate a name by its last words: `db_password` holds a secret, `password_file` does not."""
    spaced = "".join(
        f" {letter}"
        if letter.isupper() and before.islower()
        else letter
        if letter.isalpha()
        else " "
        for before, letter in zip(" " + name, name, strict=False)
    )
    words = spaced.lower().split()
    while len(words) > 1 and words[-1] in _SUFFIXES:
        words.pop()
    last, qualified = words[-1], len(words) > 1
    if last.endswith(_PASSWORDS) or (last in ("pass", "pwd") and qualified and "_" in name):
        return "password"
    if last.endswith(_SECRETS) or (last == "key" and qualified and words[-2] in _KEY_KINDS):
        return "secret"
    return "doubtful" if last in _DOUBTFUL else ""


def _assigns(name: str, sign: str, certainty: str, before: str) -> bool:
    if sign == ">":
        return before == "<"
    if sign in ("", "is", "ist"):
        return certainty != "doubtful" or name.startswith("--")
    return True


def _secret_in(
    value: re.Match[str], name: str, sign: str, certainty: str, name_start: int
) -> tuple[int, int] | None:
    text, group = value.string, next(name for name in ("quoted", "block", "bare") if value[name])
    start, end = value.span(group)
    if group == "bare":
        end = start + len(_bare_value(value[group], sign, text[name_start - 1 : name_start]))
    found = text[start:end]
    if _is_placeholder(found) or (group == "bare" and _is_code(found, text[end : end + 1], sign)):
        return None
    if certainty == "doubtful":
        secret = _is_random(found) or (name.lower() in ("pwd", "pass") and _is_odd(found, sign))
    elif sign in ("", "is", "ist") and not name.startswith("--"):
        secret = _is_random(found) or (certainty == "password" and _is_odd(found, sign))
    elif sign == ":" and group == "bare":
        line_start = text.rfind("\n", max(name_start - 200, 0), name_start) + 1
        rest = text[end : end + 200].partition("\n")[0]
        if certainty == "password" and not text[line_start:name_start].strip(" \t-"):
            end += len(rest.partition(" #")[0].rstrip())  # YAML needs no quotes around spaces
        # "Refresh the token: it expires" is prose.
        secret = certainty == "password" or not (found.isalpha() and len(found) < 16 and rest)
    else:
        secret = not (certainty == "secret" and found.isdigit() and len(found) < 6)
    return (start, end) if secret else None


def _bare_value(found: str, sign: str, before_name: str) -> str:
    if sign == ">":
        return found.partition("<")[0]
    if before_name in ("?", "&", ";") and before_name:
        found = found.partition(";" if before_name == ";" else "&")[0]
    return found.rstrip(",;.)}")


def _is_placeholder(found: str) -> bool:
    return (
        not found.strip("*x.…")
        or found.lower() in _NOT_VALUES
        or found.startswith(("${", "$(", "{{", "<", "--", "[REDACTED", "[private]"))
        or (found[0] == "$" and found[1:].isidentifier() and (found.isupper() or found.islower()))
    )


def _is_code(found: str, following: str, sign: str) -> bool:
    """A call, a look-up or a structure stands for a value without being one."""
    head = found.replace("[", "(").partition("(")[0]
    plain = head.replace(".", "").replace("_", "").isalpha()
    if found[0] in "{[":
        return True
    if head != found:
        return plain
    return plain and (
        found.startswith(("self.", "os.", "process.", "config.", "settings.", "args.", "this."))
        or (sign != ":" and following in (",", ")") and "_" in found)
    )


def _is_random(found: str) -> bool:
    """Long and mixed, yet no path, UUID or run of words."""
    longest = max(found.replace("_", "-").replace(".", "-").split("-"), key=len)
    return (
        len(longest) >= 16
        and not found.startswith(("/", "./", "~", "http"))
        and any(letter.isdigit() for letter in longest)
        and any(letter.isalpha() for letter in longest)
    )


def _is_odd(found: str, sign: str) -> bool:
    """No ordinary word, number or path."""
    if found[0] in "/~." or len(found) < 6:
        return False
    return sign == "=" or (any(map(str.isdigit, found)) and any(map(str.isalpha, found)))
