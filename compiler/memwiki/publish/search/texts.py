"""One page's part in search: its weighed terms for the shards, and its text for snippets."""

import json
import re
from collections.abc import Iterator
from functools import partial

from memwiki.publish import addresses
from memwiki.publish.outputs import Blob, fingerprint
from memwiki.publish.reader import Reader
from memwiki.publish.search.scripts import as_script
from memwiki.wiki import authority
from memwiki_hooks.text import clean, one_line

_ID_LENGTH = 12
_BLOCK_MARK = re.compile(r"\n[ \t]{0,12}(?:[>*+-]|#{1,6})[ \t]|\n\n(?!\s{0,12}[>*+#-])")
_INLINE_MARK = re.compile(r"\*\*|`+|\[\[|\]\]|\n[ |:>-]+(?=\n)")
_LINK = re.compile(r"\[([^\[\]\n]{1,300})\]\([^\s()]{1,400}\)")


def describe(reader: Reader, path: str) -> Iterator[Blob]:
    sql, identifier = reader.snapshot.state.sql, fingerprint(path)[:_ID_LENGTH]
    entry = reader.catalog.get(path)
    if entry is None or entry.is_derived or entry.problem:
        sql.execute("DELETE FROM indexed WHERE id = ?", [identifier])
        return
    from memwiki.publish.search.weights import weigh  # importing lunr takes a while

    page = reader.snapshot.read(entry)
    prose = clean(page.prose)
    heading = " ".join([entry.title, *map(clean, page.texts("tags"))])
    weights = weigh(heading, prose)
    fades = authority.freshness(entry, entry.updated + 86400) < 1
    facts = {
        "scope": entry.scope,
        "kind": entry.kind,
        "standing": round(authority.standing(entry), 2),
        "day": int(entry.updated // 86400) if fades else 0,
    }
    file = f"search/texts/{identifier[:2]}/{identifier}.js"
    shown = {
        "url": addresses.href(addresses.HOME, addresses.page_file(path)),
        "title": entry.title,
        "pinned": entry.pinned,
        "flag": entry.flag,
        "updated": int(entry.updated),
        "text": _as_one_line(prose.removeprefix(f"# {entry.title}\n")),
    }
    row = (json.dumps(list(facts.values())), " ".join(weights), "".join(weights.values()))
    version = fingerprint((row, shown))
    sql.execute("REPLACE INTO indexed VALUES (?, ?, ?, ?, ?)", (identifier, version, *row))
    yield Blob(file, fingerprint(shown), partial(as_script, file, shown))


def _as_one_line(markdown: str) -> str:
    """Close enough for a snippet, and many times faster than parsing the page again."""
    text = _INLINE_MARK.sub("", _LINK.sub(r"\1", f"\n{markdown}"))
    return " · ".join(filter(None, map(one_line, _BLOCK_MARK.split(text))))
