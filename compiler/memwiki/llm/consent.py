"""Whether a project's text may go to the model."""

from collections.abc import Iterable

from memwiki.core.settings import LlmConfig
from memwiki.ledger.store import Ledger
from memwiki.wiki.projects import Project
from memwiki_hooks.observation import Place
from memwiki_hooks.sanitize import Sanitizer
from memwiki_hooks.settings import UnreadableSettings


def has_opted_out(
    config: LlmConfig, family: list[Project], places: Iterable[Place], sanitize: Sanitizer
) -> bool:
    """By the setting, or by a marker: one that was there at the time, or one that is there now."""
    names = {
        name.casefold() for project in family for name in (project.name, project.folder, project.id)
    }
    if not names.isdisjoint(name.strip().casefold() for name in config.skip_projects):
        return True
    try:
        return any(
            "no_llm" in place or "no_llm" in sanitize.place(place["root"]) for place in places
        )
    except UnreadableSettings:
        return True  # the unreadable marker may be one that opts out


def places_of(ledger: Ledger) -> list[Place]:
    return [observation["place"] for observation in ledger.observations if "place" in observation]
