"""What a repository's own texts say: README, docs, decision records and agents' instructions."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from memwiki.digest import cues
from memwiki.digest.prose import plain, sentences, shorten
from memwiki.wiki import sections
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

    @property
    def title(self) -> str:
        first = next(sections.spans(self.page.body), None)
        return shorten(plain(first.title) if first else self.page.title(self.path), 100)

    @cached_property
    def statements(self) -> list[str]:
        return [sentence.text for sentence in sentences(_WRAPPED.sub(r"\1 ", self.page.body))]

    def opening(self, limit: int) -> str:
        """As many of its first sentences as fit."""
        text = ""
        for sentence in (it for it in self.statements if len(it.split()) > 3 or not it.isascii()):
            if len(text) + len(sentence) > limit:
                return text.strip() or shorten(sentence, limit)
            text += f" {sentence}"
        return text.strip()

    def section(self, heading: str) -> str:
        """What stands under the first heading that matches this pattern."""
        body = self.page.body
        spans = (it for it in sections.spans(body) if re.match(heading, plain(it.title), re.I))
        return next((body[span.content : span.end].strip() for span in spans), "")

    @property
    def status(self) -> str:
        inline = re.search(r"(?im)^[-* ]{0,6}status[* ]{0,3}:[* ]{0,4}(\w.*)", self.page.body)
        written = self.page.text("status") or (inline and inline[1]) or self.section("status")
        return shorten("; ".join(filter(None, map(plain, written.split("\n")))), 160)

    @property
    def rules(self) -> list[str]:
        def is_rule(folded: str) -> bool:
            return bool(cues.RULE.search(folded) or cues.IMPERATIVE.match(folded))

        return [it for it in self.statements if is_rule(cues.normalise(it)) and len(it.split()) > 2]


def read_documents(
    root: str, files: list[str], pattern: re.Pattern[str], most: int, redact: Callable[[str], str]
) -> list[Document]:
    """The shallowest files whose path matches. Links are skipped: they may lead anywhere."""
    wanted = (
        path for path in files if pattern.fullmatch(path) and not _NOT_ABOUT_THE_CODE.match(path)
    )
    documents = []
    for path in sorted(wanted, key=lambda path: (len(PurePosixPath(path).parts), path))[:most]:
        file = Path(root, path)
        content = read_regular(str(file), _LARGEST_FILE) if file.resolve() == file else None
        if content and "\0" not in (text := decode(content)):
            page = parse_page(redact(text) + "\n")
            body = _UNDERLINED.sub(_as_heading, _MARKUP.sub("", page.body))
            documents.append(Document(path, Page(page.front_matter, body, page.entries)))
    return documents


def _as_heading(found: re.Match[str]) -> str:
    return f"{'#' if found[2] == '=' else '##'} {found[1]}"
