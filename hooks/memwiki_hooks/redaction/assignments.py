"""Secrets that only their name gives away: in shell, YAML, nested JSON, XML, flags and prose."""

from __future__ import annotations

import re
from functools import lru_cache

from memwiki_hooks.redaction.source_code import is_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PASSWORDS = ("password", "passwd", "passphrase", "passwort", "storepass", "keypass")
_PASSWORD_VARIABLES = ("REDISCLI_AUTH", "SSHPASS")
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
    "number boolean bearer basic token password secret write read secretstr include omit "
    "same-origin latest workspace:*".split()
)
# "Add a --token flag" is prose.
_AFTER_A_FLAG = frozenset(
    "option options flag flags argument arg parameter switch value is was are and or to in on for "
    "with when if as has does can will should must instead".split()
)
_VERSION = r"[\^~<>= v]*\d\d?\.(?:\d\d?|[x*])(?:\.(?:\d{1,3}|[x*])(?:-[a-z]+\.?\d*)?)?"
_ALGORITHMS = ("base64", "sha256", "sha512", "sha-", "argon2", "pbkdf2", "aes-", "oauth2", "utf-")

_NAME_END = r"(?:pass|pwd|secret|token|key|credential|auth|sig)[\w-]*"
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
_LONGEST_NAME = 80
_LONGEST_VALUE = 2000  # as in `_VALUE`
# What stands between a name and its value. The group that matches is called the sign.
_SEPARATOR = r"""(?x) \\* ["']? \]? \*{0,2} (?:
    (?P<equals> [ \t]* (?: := | => | =(?!=) ) [ \t]*
        | :[ ]? &?[Ss]tr(?:ing)? [ ]?=[ ]?                  # name: str = value
        | [,\s]{1,40} [\\"']* value [\\"']* [ ]?[:=][ ]? )  # name: NAME, value: value
    | (?P<colon> [ \t]* :(?!:) (?: \s{1,40}(?=") | \*{0,2}[ \t]* ) )
    | (?P<tag> > )
    | (?P<said> [ ]ist?:?[ ] )
    | (?P<beside> ,[ ]?(?=[\\"']) | [ ]+ (?: \|[ ]+ | \\\n[ \t]* )? )
)"""
_VALUE = r"""(?x)
    (?P<quote> \\*["'`] ) (?P<quoted> (?> (?: (?!(?P=quote)) (?: \\[\\"'] | . ) ){1,2000} ) )
    | [|>][+-]?\n (?P<indent> [ \t]+ ) (?P<block> .+ (?: \n(?P=indent).* ){0,200} )
    | (?P<bare> (?: [^\s"'`\\] | \\[^\s"'\\nrt] ){1,2000} )
"""
_REST = r"[\w+/=.-]+"


def assigned_secrets(text: str) -> Iterator[tuple[int, int]]:
    covered = 0
    # Far quicker than ignoring case. Only this capital has a lower case of another length.
    for ending in re.finditer(_NAME_END, text.replace("İ", "I").lower()):
        stretch = text[max(ending.end() - _LONGEST_NAME, 0) : ending.end()]
        name = stretch[len(stretch.rstrip(_NAME_CHARACTERS)) :]
        certainty = _certainty(name)
        qualifier = stretch[: -len(" key")].rpartition(" ")[2].strip("*").lower()
        if name.lower() == "key" and qualifier in _KEY_KINDS:
            certainty = "likely"  # "my API key is ..."
        # Most texts stop here, and never pay for compiling the two long patterns.
        separator = certainty and re.compile(_SEPARATOR).match(text, ending.end())
        if not separator or separator.end() < covered:
            continue
        start = ending.end() - len(name)
        sign = _sign(separator.lastgroup or "", name, certainty, text[start - 1 : start])
        value = sign and re.compile(_VALUE).match(text, separator.end())
        if value and (span := _secret_in(value, name, sign, certainty, start)):
            is_cut = span[1] - span[0] >= _LONGEST_VALUE
            rest = re.compile(_REST).match(text, span[1]) if is_cut else None
            covered = rest.end() if rest else span[1]
            yield span[0], covered


@lru_cache(1000)
def _certainty(name: str) -> str:
    """Rate a name by its last words: `db_password` holds a secret, `password_file` does not.

    From most to least certain: `password`, `secret`, `likely`, `doubtful`, or nothing.
    """
    if name in _PASSWORD_VARIABLES:
        return "password"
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
    last, qualified = words[-1] if words else "", len(words) > 1
    if last.endswith(_PASSWORDS) or (last in ("pass", "pwd") and qualified and "_" in name):
        return "password"
    if last.endswith(_SECRETS) or (last == "key" and qualified and words[-2] in _KEY_KINDS):
        return "secret"
    if name.endswith("_AUTH"):
        return "likely"
    return "doubtful" if last in _DOUBTFUL else ""


def _sign(matched: str, name: str, certainty: str, before_name: str) -> str:
    """How a name is tied to what follows it; empty if it is not."""
    if matched == "tag" and before_name != "<":
        return ""
    if matched == "beside" and name.startswith("-") and not before_name.strip(" \t\n'\"`["):
        return "flag"
    if matched in ("said", "beside"):
        return "" if certainty == "doubtful" else "beside"
    return matched


def _secret_in(
    value: re.Match[str], name: str, sign: str, certainty: str, name_start: int
) -> tuple[int, int] | None:
    text, group = value.string, next(name for name in ("quoted", "block", "bare") if value[name])
    start, end = value.span(group)
    if group == "bare":
        end = start + len(_bare_value(value[group], sign, text[name_start - 1 : name_start]))
    found = text[start:end]
    before = text[max(name_start - 200, 0) : name_start].rpartition("\n")[2]
    rest = text[end : end + 200].partition("\n")[0]
    # As in `self._api_key = api_key`.
    if _is_placeholder(found) or found == name.rpartition(".")[2].lstrip("_"):
        return None
    if group == "bare" and is_code(before, name, text[name_start + len(name) : start], found, rest):
        return None
    if certainty == "doubtful":
        secret = _is_random(found) or (name.lower() in ("pwd", "pass") and _is_odd(found, sign))
    elif sign == "beside" or certainty == "likely":
        secret = _is_random(found) or _is_scrambled(found)
        secret = secret or (certainty == "password" and _is_odd(found, sign))
    elif sign == "flag" and group == "bare" and found.isalpha():
        secret = not (found in _AFTER_A_FLAG or before.lower().endswith((" a ", "the ")))
    elif sign == "colon" and group == "bare":
        if certainty == "password" and not before.strip(" \t-"):
            return start, end + len(rest.partition(" #")[0].rstrip())  # YAML allows spaces
        # "Refresh the token: it expires" is prose.
        longest_word = 5 if certainty == "password" else 15
        secret = not (found.isalpha() and len(found) <= longest_word and rest)
    else:
        secret = not (certainty == "secret" and found.isdigit() and len(found) < 6)
    return (start, end) if secret else None


def _bare_value(found: str, sign: str, before_name: str) -> str:
    if sign == "tag":
        return found.partition("<")[0]
    if before_name in ("?", "&", ";"):
        found = found.partition(";" if before_name == ";" else "&")[0]
    return found.rstrip(",;:.)}")


def _is_placeholder(found: str) -> bool:
    return (
        not found.strip("*x.…")
        or found.lower().lstrip("&") in _NOT_VALUES
        or ("." in found[:8] and bool(re.fullmatch(_VERSION, found)))
        or found.startswith(("${", "$(", "{{", "<", "--", "[REDACTED", "[private]"))
        or (found[0] == "$" and found[1:].isidentifier() and (found.isupper() or found.islower()))
    )


def _is_random(found: str) -> bool:
    """Long and mixed, yet no path, UUID or run of words."""
    longest = max(found.replace("_", "-").replace(".", "-").split("-"), key=len)
    return (
        len(longest) >= 16
        and not found.startswith(("/", "./", "~", "http"))
        and any(map(str.isdigit, longest))
        and any(map(str.isalpha, longest))
    )


def _is_scrambled(found: str) -> bool:
    """Short, but changing between capitals, small letters and digits more often than names do."""
    kinds = [(letter.isupper(), letter.isdigit()) for letter in found]
    changes = sum(map(tuple.__ne__, kinds, kinds[1:]))
    return found.isalnum() and not found.isalpha() and 8 <= len(found) <= 2 * changes + 1


def _is_odd(found: str, sign: str) -> bool:
    """No ordinary word, number, path or name of an algorithm."""
    if found[0] in "/~.(" or len(found) < 6 or found.lower().startswith(_ALGORITHMS):
        return False
    return sign == "equals" or (any(map(str.isdigit, found)) and any(map(str.isalpha, found)))
