"""What a repository's own texts say: README, docs, decision records and agents' instructions."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from memwiki.text import sections
from memwiki.text.cutting import shorten
from memwiki.text.prose import plain, sentences
from memwiki.upkeep import cues
from memwiki.wiki.pages import Page, parse_page
from memwiki_hooks.files import read_regular
from memwiki_hooks.text import decode

_LARGEST_FILE = 90_000
_TEXT = r"\.(?:md|mdx|mdc|markdown|rst|txt|adoc)"
README = re.compile(rf"(?i)readme(?:{_TEXT})?")
DECISION_RECORD = re.compile(
    rf"(?i)(?:.*/)?(?:(?:adrs?|decisions?|decision-records)/(?!readme|index|.*template)|adr-?\d)[^/]*{_TEXT}"
)
INSTRUCTIONS = re.compile(
    r"(?:.*/)?(?:AGENTS|CLAUDE|GEMINI|QWEN|CONTRIBUTING|copilot-instructions)\.(?:md|rst)"
    r"|\.(?:cursor|windsurf|cline)rules|\.cursor/rules/.*\.mdc?"
)
DOCUMENT = re.compile(rf"(?i)(?:docs?/.*|[^/]*){_TEXT}")
_NOT_ABOUT_THE_CODE = re.compile(
    r"(?i)licen[cs]e|copying|requirements|constraints|cmakelists|authors|notice"
)
# Other people's code, and the made-up repositories that tests use.
_NOT_OUR_OWN = re.compile(
    r"(?i)(?:^|/)(?:_*(?:fixtures?|test[-_]?data|vendor(?:ed)?|third[-_]?party)_*"
    r"|node_modules|site-packages|(?:tests?|__tests__)/[^/]+)/"
)
_PART_OF_A_RECORD = re.compile(r"(?i)status|context|kontext|decision|entscheidung")
_INSTRUCTS = re.compile(r"(?:run|write|add|indent|format|name|put|follow|sign|update|include)\b")
_UNDERLINED = re.compile(r"(?m)^(?:[=\-~^]{3,}\n)?(\S.{0,100})\n([=\-~^])\2{2,}$")
_MARKUP = re.compile(
    r"(?s:<!--.{0,2000}?-->)"
    r"|(?m:^\.\. .*(?:\n {2,}.*)*|^[ \t]*\[?!\[.*|^[ \t]*<.*>[ \t]*$|^\[.*\]: .*)"
)
_WRAPPED = re.compile(r"(?m)^((?![#|]|```).*[^\s`])\n[ \t]*(?=[^\W\d]|`[^`]|[(\[\"])")


@dataclass(frozen=True)
class Document:
    path: str
    page: Page  # redacted, with underlined headings turned into Markdown's

    @cached_property
    def _heading(self) -> sections.Span | None:
        """The one that titles it, at whatever level."""
        first = next(sections.spans(self.page.body), None)
        return None if first and _PART_OF_A_RECORD.fullmatch(first.title) else first

    @property
    def title(self) -> str:
        written = self.page.text("title") or (self._heading and self._heading.title)
        return shorten(plain(written or PurePosixPath(self.path).stem), 100)

    @property
    def below_title(self) -> str:
        body, heading = self.page.body, self._heading
        return (body[heading.content :] if heading and heading.level == 1 else body).strip()

    @cached_property
    def statements(self) -> list[str]:
        return sentences(_WRAPPED.sub(r"\1 ", self.page.body))

    def opening(self, limit: int) -> str:
        """As many of its first sentences as fit."""
        text = ""
        for sentence in (
            text for text in self.statements if len(text.split()) > 3 or not text.isascii()
        ):
            if len(text) + len(sentence) > limit:
                return text.strip() or shorten(sentence, limit)
            text += f" {sentence}"
        return text.strip()

    def section(self, heading: str) -> str:
        """What stands under the first heading that matches this pattern."""
        body = self.page.body
        spans = (
            span for span in sections.spans(body) if re.match(heading, plain(span.title), re.I)
        )
        return next((body[span.content : span.end].strip() for span in spans), "")

    @property
    def status(self) -> str:
        inline = re.search(r"(?im)^[-* ]{0,6}status[* ]{0,3}:[* ]{0,4}(\w.*)", self.page.body)
        written = self.page.text("status") or (inline and inline[1]) or self.section("status")
        return shorten("; ".join(filter(None, map(plain, written.split("\n")))), 160)

    def rules(self, most: int) -> list[str]:
        """All that an agent is told is a rule. Where room is short, those worded as one stay."""
        said = [
            text for text in dict.fromkeys(self.statements) if " " in text or not text.isascii()
        ]
        worded = list(filter(_is_worded_as_rule, said))
        is_for_people = PurePosixPath(self.path).stem == "CONTRIBUTING"
        kept = list(dict.fromkeys(worded if is_for_people else worded + said))[:most]
        return [text for text in said if text in kept]


def paths_matching(pattern: re.Pattern[str], files: list[str]) -> list[str]:
    """The shallowest first."""
    wanted = (
        path
        for path in files
        if pattern.fullmatch(path)
        and not (_NOT_ABOUT_THE_CODE.match(path) or _NOT_OUR_OWN.search(path))
    )
    return sorted(wanted, key=lambda path: (path.count("/"), path))


def read_document(root: str, path: str, redact: Callable[[str], str]) -> Document | None:
    """Links are skipped: they may lead anywhere."""
    file = Path(root, path)
    content = read_regular(str(file), _LARGEST_FILE) if file.resolve() == file else None
    if not content or "\0" in (text := decode(content)):
        return None
    page = parse_page(redact(text) + "\n")
    body = _UNDERLINED.sub(_as_heading, _MARKUP.sub("", page.body))
    return Document(path, Page(page.front_matter, body, page.entries))


def _is_worded_as_rule(sentence: str) -> bool:
    folded = cues.normalise(sentence)
    return bool(
        cues.RULE.search(folded) or cues.IMPERATIVE.match(folded) or _INSTRUCTS.match(folded)
    )


def _as_heading(found: re.Match[str]) -> str:
    return f"{'#' if found[2] == '=' else '##'} {found[1]}"
