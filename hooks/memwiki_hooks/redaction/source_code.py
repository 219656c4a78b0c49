"""Telling an expression, which stands for a secret, from a secret that has no quotes."""

from __future__ import annotations

import re

_DECLARATIONS = frozenset("const let var val mut final auto local String string".split())
_KEYWORDS = frozenset("await new yield async try not typeof lambda function match if".split())
_OWNERS = frozenset(
    "self this os process config settings args req request ctx props options opts params".split()
)
# Parts joined by `.`, `?.`, `::` or `->`. Digits stand as in `uuid4` and `b64decode`, if at all.
_PART = r"(?>[a-z]++\d{1,3}+|)[A-Za-z_]*+"
_REFERENCE = rf"[&*!@$]?(?=[A-Za-z_]){_PART}(?>(?:(?:[?!]?\.|::|->)(?=[A-Za-z_]){_PART})*)[!?]?"
_NEXT_NAME = r" [\w.:$]{1,80}(?:[(<\[:;]| [{(]| else )| ?\("


def is_code(before: str, name: str, between: str, value: str, after: str) -> bool:
    """Whether `value` is an expression, as in `const token = session.token;`.

    The arguments are the parts of that line, in order.
    """
    is_spaced = between.endswith("= ")
    if value[0] in "{[" or (is_spaced and value[0] == "(" and _is_bracketed(value + after)):
        return True
    if not (found := re.match(_REFERENCE, value)):
        return False
    reference, rest = found[0], value[found.end() :]
    if rest:  # a call, a look-up or a generic type
        return _is_bracketed(rest + after)
    if reference in _KEYWORDS and re.match(_NEXT_NAME, after):
        return True
    parts = re.findall(r"\w+", reference)
    if any(map(str.isdigit, parts[-1])):
        return False
    if is_spaced and not _DECLARATIONS.isdisjoint(before.split()[-2:]):
        return True
    return _is_variable(name, between, parts, after)


def _is_bracketed(line: str) -> bool:
    """It opens a bracket, and closes it or goes on in the next line."""
    closer = {"(": ")", "[": "]", "<": ">"}.get(line[0])
    return bool(closer and (closer in line or line.rstrip().endswith(tuple("([{,"))))


def _is_variable(name: str, between: str, parts: list[str], after: str) -> bool:
    """Whether a value names a variable. Its context decides: a passphrase may have dots too."""
    is_spaced = between.endswith("= ")
    is_listed = after.lstrip(" ").startswith((",", ")", "}"))
    ends_statement = is_spaced and after.startswith(";")
    # password = user.password, token: accessToken
    is_namesake = parts[-1][-5:].lower() == name[-5:].lower()
    if parts[1:]:
        return parts[0] in _OWNERS or ends_statement or (is_namesake and (is_spaced or is_listed))
    is_compound = "_" in parts[0] or not (parts[0][1:].islower() or parts[0].isupper())
    is_argument = is_listed and (is_namesake or ("_" in parts[0] and ":" not in between))
    return is_compound and (is_argument or ends_statement)
