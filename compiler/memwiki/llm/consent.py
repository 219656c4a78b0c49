"""Whether a project's text may go to the model."""

from collections.abc import Iterable

from memwiki.core.settings import LlmConfig
from memwiki.wiki.projects import Project
from memwiki_hooks.observation import Place
from memwiki_hooks.sanitize import Sanitizer
from memwiki_hooks.settings import UnreadableSettings


def has_opted_out(
    config: LlmConfig, family: list[Project], places: Iterable[Place], sanitize: Sanitizer
) -> bool:
    """By the setting, or by a marker: one that was there at the time, or one that is there now."""
    names = {name.casefold() for it in family for name in (it.name, it.folder, it.id)}
    if not names.isdisjoint(name.strip().casefold() for name in config.skip_projects):
        return True
    try:
        return any("no_llm" in it or "no_llm" in sanitize.place(it["root"]) for it in places)
    except UnreadableSettings:
        return True  # it may be asking just that
