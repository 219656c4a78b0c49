"""`config.toml`, checked strictly: a misspelt setting must not pass for a default."""

import dataclasses
import os
import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

from memwiki.core.errors import MemwikiError
from memwiki.core.files import write_atomically
from memwiki.core.home import Home
from memwiki_hooks import health, system
from memwiki_hooks.briefing.wrap_up import DEFAULT_WORDS
from memwiki_hooks.text import decode


@dataclass(frozen=True)
class MachineConfig:
    name: str = field(default_factory=system.host_name)


@dataclass(frozen=True)
class CaptureConfig:
    transcripts: bool = True
    exclude: tuple[str, ...] = ()


@dataclass(frozen=True)
class RedactConfig:
    patterns: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    personal: bool = False


@dataclass(frozen=True)
class SyncConfig:
    remote: str = ""
    endpoint: str = ""
    profile: str = ""
    read_only: bool = False


@dataclass(frozen=True)
class SiteConfig:
    port: int = 8765
    upload: bool = False


@dataclass(frozen=True)
class OAuthConfig:
    issuer: str = ""
    client_id: str = ""
    allow: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()
    tools: tuple[str, ...] = ("read",)


@dataclass(frozen=True)
class GatewayConfig:
    url: str = ""
    oauth: OAuthConfig = field(default_factory=OAuthConfig)


@dataclass(frozen=True)
class SlotsConfig:
    operator: str = ""


@dataclass(frozen=True)
class McpConfig:
    tools: tuple[str, ...] = ("read", "write")
    agents: dict[str, tuple[str, ...]] = field(default_factory=dict)
    wrap_up: tuple[str, ...] = DEFAULT_WORDS


@dataclass(frozen=True)
class LlmConfig:
    provider: str = ""
    model: str = "claude-haiku-4-5"
    base_url: str = ""
    key_file: str = ""
    daily_tokens: int = 500_000
    timeout_seconds: int = 120
    improve: bool = True
    require_approval: bool = False
    skip_projects: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.provider not in ("", "anthropic"):
            raise ValueError('llm.provider must be "anthropic", which serves local models too')
        if self.base_url and not re.match(r"https?://[^/\s]", self.base_url):
            raise ValueError("llm.base_url must start with http:// or https://")
        if self.daily_tokens < 0 or self.timeout_seconds < 1:
            raise ValueError("llm.daily_tokens and llm.timeout_seconds must be positive")


@dataclass(frozen=True)
class VectorsConfig:
    enabled: bool = False
    model: str = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Config:
    machine: MachineConfig = field(default_factory=MachineConfig)
    capture: CaptureConfig = field(default_factory=CaptureConfig)
    redact: RedactConfig = field(default_factory=RedactConfig)
    sync: SyncConfig = field(default_factory=SyncConfig)
    site: SiteConfig = field(default_factory=SiteConfig)
    gateway: GatewayConfig = field(default_factory=GatewayConfig)
    mcp: McpConfig = field(default_factory=McpConfig)
    slots: SlotsConfig = field(default_factory=SlotsConfig)
    llm: LlmConfig = field(default_factory=LlmConfig)
    vectors: VectorsConfig = field(default_factory=VectorsConfig)


_WANTED = {
    bool: "true or false",
    int: "a whole number",
    str: "text in quotes",
    tuple: "a list of texts",
    dict: "a section with a list of texts for each name",
}


def load_config(home: Home) -> Config:
    """The file's settings, with the environment's on top."""
    try:
        config: Config = _overlay(Config(), tomllib.loads(_source(home)), "")
        for pattern in config.redact.patterns + config.redact.allow:
            re.compile(pattern)
    except re.error as error:
        cause = f"{error.pattern!r} under [redact] is no regular expression: {error}"
        raise _invalid(home, cause) from None
    except (ValueError, RecursionError) as error:
        raise _invalid(home, error) from None
    sync = dataclasses.replace(
        config.sync,
        remote=os.environ.get("MEMWIKI_REMOTE", config.sync.remote),
        endpoint=os.environ.get("AWS_ENDPOINT_URL") or config.sync.endpoint,
        profile=os.environ.get("AWS_PROFILE") or config.sync.profile,
    )
    return dataclasses.replace(config, sync=sync, llm=_with_provider(config.llm))


def tolerant_config(home: Home) -> Config:
    """For work that a typing mistake must not stop. Meanwhile less is read, and nothing is sent."""
    try:
        config = load_config(home)
    except MemwikiError as error:
        health.report(str(home), "settings", str(error))
        return Config(capture=CaptureConfig(transcripts=False))
    health.clear(str(home), "settings")
    return config


def save_settings(home: Home, section: str, values: dict[str, Any]) -> None:
    """Change some settings, keeping the rest of the file and its comments."""
    import tomlkit

    load_config(home)
    document = tomlkit.parse(_source(home))
    document.setdefault(section, tomlkit.table()).update(values)
    home.create()
    write_atomically(home.config_file.resolve(), tomlkit.dumps(document))


def _with_provider(llm: LlmConfig) -> LlmConfig:
    chosen = os.environ.get("MEMWIKI_LLM_PROVIDER", "").strip().lower() or llm.provider
    if chosen not in ("", "off", "none", "anthropic"):
        raise MemwikiError(f"MEMWIKI_LLM_PROVIDER is {chosen!r}. Set it to anthropic or off.")
    return dataclasses.replace(llm, provider=chosen if chosen == "anthropic" else "")


def _source(home: Home) -> str:
    try:
        return decode(home.config_file.read_bytes())
    except FileNotFoundError:
        return ""


def _invalid(home: Home, cause: object) -> MemwikiError:
    return MemwikiError(f"{home.config_file} is not valid: {cause}. Correct that line.")


def _overlay(default: Any, given: Any, name: str) -> Any:
    """`given`, checked against the shape of `default`, which also fills its gaps."""
    if dataclasses.is_dataclass(default) and not isinstance(default, type):
        if not isinstance(given, dict):
            raise ValueError(f"{name} must be a section, written [{name}]")
        known = [entry.name for entry in dataclasses.fields(default)]
        prefix = f"{name}." if name else ""
        for key in given.keys() - known:
            from difflib import get_close_matches

            choices = " or ".join(prefix + near for near in get_close_matches(key, known) or known)
            raise ValueError(f"unknown setting {prefix}{key} (try {choices})")
        values = {key: _overlay(getattr(default, key), given[key], prefix + key) for key in given}
        return dataclasses.replace(default, **values)
    if isinstance(default, dict) and isinstance(given, dict):
        return {key: _overlay((), given[key], f"{name}.{key}") for key in given}
    if isinstance(default, tuple):
        texts = given if isinstance(given, list) else [given]
        if all(isinstance(text, str) for text in texts):
            return tuple(texts)
    elif type(given) is type(default):
        return given
    raise ValueError(f"{name} must be {_WANTED[type(default)]}")
