"""One spelling of time in every file: UTC, so that all machines write the same bytes."""

from datetime import UTC, datetime


def iso(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def day(seconds: float) -> str:
    return iso(seconds)[:10]


def minute(seconds: float) -> str:
    return f"{day(seconds)} {iso(seconds)[11:16]} UTC"


def parse_time(text: object) -> float:
    """Seconds since the epoch, or 0 for anything that is no ISO 8601 time of our era."""
    try:
        moment = datetime.fromisoformat(str(text))
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0.0
    return seconds if 1970 <= moment.year < 9999 else 0.0
