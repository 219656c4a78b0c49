"""Talking to Anthropic's Messages API, or to a local server that offers the same."""

import asyncio
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memwiki.core.errors import MemwikiError
from memwiki.core.notices import notify
from memwiki.core.routes import following
from memwiki.core.settings import LlmConfig
from memwiki.llm.providers import Answer, BadReplyError, Redact, Request, UnavailableError
from memwiki_hooks.text import decode, one_line

if TYPE_CHECKING:
    from anthropic import APIStatusError, AsyncAnthropic
    from anthropic.types import Message

_ANTHROPIC = "https://api.anthropic.com"
_ABOUT_THE_REQUEST = (400, 413, 422)
_REMEDY_OF_STATUS = {
    401: "Check key_file under [llm], or ANTHROPIC_API_KEY.",
    403: "Check what the key may do.",
    404: "Check model and base_url under [llm].",
}


def send(config: LlmConfig, request: Request[Any], redact: Redact) -> Answer:
    """Send one request, without retries. Raises `UnavailableError` or `BadReplyError`."""
    # The SDK passes on whatever shape it was sent, so no attribute can be counted on.
    message = _exchange(config, request, redact)
    stop = getattr(message, "stop_reason", "")
    try:
        text = "".join(block.text for block in message.content if block.type == "text")
    except (TypeError, AttributeError):
        text = ""
    is_cut_off = stop in ("max_tokens", "model_context_window_exceeded")
    return Answer(text, _tokens_used(message), is_cut_off, is_refusal=stop == "refusal")


def _exchange(config: LlmConfig, request: Request[Any], redact: Redact) -> "Message":
    with following(config.route):
        (url, key), foreign_headers = _endpoint(config), _foreign_headers(config)
    import anthropic  # takes seconds
    import httpx2

    async def create_message() -> "Message":
        with following(config.route):
            client = _client(url, key, redact)
        schema = anthropic.transform_schema(request.reply)
        # To omit the agent's Authorization would omit ours too.
        overrides: dict[str, str | anthropic.Omit] = {
            name: f"Bearer {key}" if name.lower() == "authorization" else anthropic.omit
            for name in foreign_headers
        }
        async with client, asyncio.timeout(config.timeout_seconds):
            return await client.messages.create(
                model=config.model,
                max_tokens=request.most_tokens,
                system=request.system,
                messages=[{"role": "user", "content": request.message}],
                extra_headers=overrides,
                output_config={"format": {"type": "json_schema", "schema": schema}},
            )

    try:
        return asyncio.run(create_message())
    except TimeoutError:
        raise UnavailableError(
            f"The model gave no answer within {config.timeout_seconds} s. If it is merely slow, "
            "raise timeout_seconds under [llm].",
            may_have_cost=True,
        ) from None
    except anthropic.APIStatusError as error:
        raise _refused(error, redact) from None
    except (anthropic.APIConnectionError, httpx2.InvalidURL) as error:
        was_sent = not isinstance(error.__cause__, httpx2.ConnectError | None)
        raise UnavailableError(
            f"The connection to {redact(url)} failed. Check the network and base_url under [llm].",
            may_have_cost=was_sent,
        ) from None
    except (anthropic.APIError, ValueError):
        raise BadReplyError("The server's answer was not a message") from None


def _client(url: str, key: str, redact: Redact) -> "AsyncAnthropic":
    from anthropic import AsyncAnthropic

    try:
        # The SDK's retries would sleep for any Retry-After, and its timeout restarts at each byte.
        return AsyncAnthropic(
            api_key=key, base_url=url, max_retries=0, timeout=None, open_telemetry=False
        )
    except (ImportError, OSError, ValueError) as error:
        raise UnavailableError(
            f"No connection to the model can be set up ({one_line(redact(str(error)))[:120]}). "
            "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
        ) from None


def _endpoint(config: LlmConfig) -> tuple[str, str]:
    """The address and the key. One from the environment is never paired with a configured one."""
    if config.key_file:
        try:
            key = decode(Path(config.key_file).expanduser().read_bytes()).strip()
        except OSError as error:
            cause = f"{config.key_file}: {error.strerror}"
            raise UnavailableError(f"{cause}. Correct key_file under [llm].") from None
        url = config.base_url
    elif config.base_url:
        url, key = config.base_url, "unused"
    else:
        url = os.environ.get("ANTHROPIC_BASE_URL", "").strip()
        key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
        if config.route and config.route.is_proven and config.route.detours:
            notify(f"Using the model at {url.rpartition('@')[2]}, as the environment says.")
    if not key and config.route and "ANTHROPIC_API_KEY" in config.route.ignored:
        raise UnavailableError(
            "The LLM does not use an agent's ANTHROPIC_API_KEY unless it is yours too. Set "
            "key_file under [llm], or run `memwiki setup` in a shell that has your key."
        )
    if not (key and key.isascii() and key.isprintable()):
        raise UnavailableError(
            "The LLM is on but has no usable key. Set key_file under [llm], or ANTHROPIC_API_KEY."
        )
    # The SDK adds "/v1", which local servers print as part of their address.
    return url.rstrip("/").removesuffix("/v1") or _ANTHROPIC, key


def _foreign_headers(config: LlmConfig) -> list[str]:
    """The SDK sends the headers meant for the agent's gateway to whichever server it is given."""
    is_ours = config.key_file or config.base_url
    lines = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines() if is_ours else []
    return [line.partition(":")[0].strip() for line in lines]


def _refused(error: "APIStatusError", redact: Redact) -> MemwikiError:
    status = error.status_code
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    said = one_line(redact(str(detail.get("message", "")))) if isinstance(detail, dict) else ""
    cause = f"The model's service answered {status}" + (f" ({said[:120]})" if said else "")
    if status in _ABOUT_THE_REQUEST:
        return BadReplyError(cause)
    wait = error.response.headers.get("retry-after", "")
    return UnavailableError(
        f"{cause}. {_REMEDY_OF_STATUS.get(status, 'Try again later.')}",
        may_have_cost=status >= 500 and status not in (503, 529),
        wait=float(wait) if wait.isdecimal() else 0,
    )


def _tokens_used(message: "Message") -> int:
    """0 where the server does not say."""
    names = "input_tokens output_tokens cache_creation_input_tokens cache_read_input_tokens"
    counts = (getattr(getattr(message, "usage", None), name, 0) for name in names.split())
    return sum(count for count in counts if isinstance(count, int) and count > 0)
