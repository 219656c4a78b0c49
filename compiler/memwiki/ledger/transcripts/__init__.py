"""Reading agents' own transcripts. An agent that has one has a module here, named after it."""

import importlib
import pkgutil

from memwiki.ledger.transcripts._format import TranscriptFormat


def formats() -> dict[str, type[TranscriptFormat]]:
    modules = (entry.name for entry in pkgutil.iter_modules(__path__) if entry.name[0] != "_")
    return {
        name.replace("_", "-"): importlib.import_module(f"{__name__}.{name}").FORMAT
        for name in modules
    }
