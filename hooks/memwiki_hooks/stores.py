"""Which data folder a session belongs in, where someone keeps several."""

from __future__ import annotations

import os

from memwiki_hooks.settings import Settings

# Set by the launchers. Unlike MEMWIKI_HOME, it does not depend on who started the agent.
INSTALLED_VARIABLE = "MEMWIKI_INSTALLED_HOME"


def settings_for(folder: str, home: str, *, may_write: bool = True) -> Settings:
    """The settings of the data folder that a rule under [stores] names, or else of `home`."""
    for candidate in dict.fromkeys([os.environ.get(INSTALLED_VARIABLE) or home, home]):
        settings = Settings(candidate, may_write=may_write)
        if settings.is_private:
            break  # its rules are unknown, and it records nothing until they are
        if store := settings.store_for(folder):
            return Settings(store, may_write=may_write)
    return settings
