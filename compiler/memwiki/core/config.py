"""`config.toml`, checked strictly: a misspelt setting must not pass for a default.

The docstrings and comments of the sections go into docs/reference.md.
"""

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
    """This machine."""

    name: str = field(
        default_factory=system.host_name
    )  # Shown on its sessions. By default the host name


@dataclass(frozen=True)
class CaptureConfig:
    """What is recorded. See privacy.md."""

    transcripts: bool = True  # Read agents' transcripts for what hooks do not carry
    exclude: tuple[str, ...] = ()  # Paths to leave out in every project


@dataclass(frozen=True)
class RedactConfig:
    """What is masked. See privacy.md."""

    patterns: tuple[str, ...] = ()  # Further regular expressions to mask
    allow: tuple[str, ...] = ()  # Suspected secrets that match one are kept
    personal: bool = False  # Also mask e-mail addresses and phone numbers


@dataclass(frozen=True)
class SyncConfig:
    """The remote. See sync.md."""

    remote: str = ""  # s3://BUCKET/PREFIX or file:///FOLDER
    endpoint: str = ""  # The address of an S3 server other than AWS
    profile: str = ""  # The AWS profile that holds the keys
    read_only: bool = False  # Only pull


@dataclass(frozen=True)
class WorkstreamsConfig:
    """Work that several agents continue. See workstreams.md."""

    sync: bool = False  # Put their events into the wiki, and so onto the remote


@dataclass(frozen=True)
class SiteConfig:
    """The static site. See site.md."""

    port: int = 8765  # For `compile --serve`
    upload: bool = False  # Keep a copy of the site in the bucket


@dataclass(frozen=True)
class OAuthConfig:
    """Sign-in for chat clients. See gateway.md."""

    issuer: str = ""  # Your OpenID Connect provider
    client_id: str = ""  # memwiki's client there
    allow: tuple[str, ...] = ()  # Who may sign in: addresses, or sub:ID
    projects: tuple[str, ...] = ()  # What they see. Empty means all
    tools: tuple[str, ...] = ("read",)  # What they may do


@dataclass(frozen=True)
class GatewayConfig:
    """The HTTP gateway. See gateway.md."""

    url: str = ""  # Its public address, for OAuth
    oauth: OAuthConfig = field(default_factory=OAuthConfig)


@dataclass(frozen=True)
class SlotsConfig:
    """Personal working notes. See pages.md."""

    operator: str = ""  # Whose slots go into briefings here


@dataclass(frozen=True)
class McpConfig:
    """Agents' tools. See pages.md."""

    tools: tuple[str, ...] = ("read", "write")  # Tools, or the groups read and write
    agents: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Own lists, by agent
    wrap_up: tuple[str, ...] = DEFAULT_WORDS  # The words that end a piece of work


@dataclass(frozen=True)
class LlmConfig:
    """The optional model. See llm.md."""

    provider: str = ""  # "anthropic" turns it on
    model: str = "claude-haiku-4-5"  # Its name
    base_url: str = ""  # Another server with the same API
    key_file: str = ""  # A file that holds the key
    daily_tokens: int = 500_000  # The cap for each machine
    timeout_seconds: int = 120  # For a whole request
    improve: bool = True  # Ask for proposals
    require_approval: bool = False  # Hold every proposal
    skip_projects: tuple[str, ...] = ()  # Projects whose text is never sent

    def __post_init__(self) -> None:
        if self.provider not in ("", "anthropic"):
            raise ValueError('llm.provider must be "anthropic", which serves local models too')
        if self.base_url and not re.match(r"https?://[^/\s]", self.base_url):
            raise ValueError("llm.base_url must start with http:// or https://")
        if self.daily_tokens < 0 or self.timeout_seconds < 1:
            raise ValueError("llm.daily_tokens and llm.timeout_seconds must be positive")


@dataclass(frozen=True)
class VectorsConfig:
    """Search by meaning. See llm.md."""

    enabled: bool = False  # Needs the extra `vectors`
    model: str = "Xenova/all-MiniLM-L6-v2"  # A name on the Hub, or a folder


@dataclass(frozen=True)
class Config:
    """All settings."""

    machine: MachineConfig = field(default_factory=MachineConfig)
    capture: CaptureConfig = field(default_factory=CaptureConfig)
    redact: RedactConfig = field(default_factory=RedactConfig)
    sync: SyncConfig = field(default_factory=SyncConfig)
    workstreams: WorkstreamsConfig = field(default_factory=WorkstreamsConfig)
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
