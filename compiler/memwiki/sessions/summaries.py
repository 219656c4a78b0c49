"""A model's summary of one state of a session. It is a source file, so it is paid for once."""

from dataclasses import asdict, dataclass, replace
from typing import Self

from memwiki.sessions.digest import LONGEST_TITLE, Digest
from memwiki.sessions.facts import Fact, Section
from memwiki.text.cutting import shorten
from memwiki.wiki import layout
from memwiki.wiki.catalog import Catalog
from memwiki.wiki.records import Record, add_record, read_fields
from memwiki.wiki.render import render
from memwiki_hooks.text import clean, one_line

_WEIGHT = 12.0
# The user's own words stay beside the model's, and the record's lists are never the model's.
_ADDED_TO = (Section.CONSTRAINTS,)
_REPLACED = (
    Section.GOAL,
    Section.STATE,
    Section.NEXT,
    Section.QUESTIONS,
    Section.DECISIONS,
    Section.DEAD_ENDS,
)


@dataclass(frozen=True)
class Summary:
    model: str
    title: str
    text: str
    lines: dict[Section, list[str]]
    entities: list[str]
    related: list[str]  # wiki paths

    @classmethod
    def load(cls, catalog: Catalog, page: str, state: str) -> Self | None:
        """The file may come from anywhere, so whatever has another shape counts as empty."""
        filed = catalog.record_files(page).items()
        found = [
            path
            for path, record in filed
            if (record.event, record.version) == ("summarised", state)
        ]
        if not found:
            return None
        fields = read_fields(catalog.home.wiki / min(found)).get("summary")
        if not (isinstance(fields, dict) and isinstance(lines := fields.get("lines"), dict)):
            return None
        return cls(
            model=_text(fields.get("model")),
            title=_text(fields.get("title")),
            text=_text(fields.get("text")),
            lines={section: _texts(lines.get(section)) for section in _REPLACED + _ADDED_TO},
            entities=_texts(fields.get("entities")),
            related=_texts(fields.get("related")),
        )

    def save(self, catalog: Catalog, record: Record, discarded: list[str]) -> None:
        """`discarded` says why proposals of the same reply were not recorded."""
        wiki = catalog.home.wiki
        catalog.update([add_record(wiki, record, summary=asdict(self), discarded=discarded)])

    def laid_over(self, digest: Digest) -> Digest:
        """A section for which the model has nothing keeps what the rules found."""
        last = len(digest.turns)
        said = [
            # Each in a turn of its own, which keeps it on a line of its own.
            Fact(section, line, _WEIGHT / (1 + place / 8), last + 1 + place)
            for section, lines in self.lines.items()
            for place, line in enumerate(lines)
        ]
        replaced = {section for section in _REPLACED if self.lines.get(section)}
        kept = [fact for fact in digest.facts if fact.section not in replaced]
        title = shorten(self.title.replace("`", ""), LONGEST_TITLE) or digest.title
        return replace(digest, title=title, facts=[*said, *kept])

    def added_to(self, content: str, page: str, catalog: Catalog) -> str:
        """A session page's content, with this summary before its first section."""
        entries = (catalog.get(path) for path in self.related if layout.is_page(path))
        section = render("summary", summary=self, page=page, related=list(filter(None, entries)))
        head, mark, rest = content.partition("\n## ")
        return f"{head}\n{section}{mark}{rest}"


def _text(value: object) -> str:
    return one_line(clean(value))[:1000] if isinstance(value, str) else ""


def _texts(value: object) -> list[str]:
    return list(filter(None, map(_text, value[:20]))) if isinstance(value, list) else []
