"""Errors that a user can act on."""


class MemwikiError(Exception):
    """Its message is one line that names the cause and the remedy."""


class NewerFormatError(MemwikiError):
    def __init__(self, subject: object, found: object) -> None:
        super().__init__(
            f"{subject} has format {found}, which is newer than this memwiki can read, "
            "so it was left untouched. Upgrade memwiki."
        )


class DamagedCacheError(MemwikiError):
    def __init__(self, path: object) -> None:
        super().__init__(f"{path} was damaged and has been removed. Try again.")


def explain(error: BaseException) -> str:
    """One line for the terminal or the health record."""
    if isinstance(error, MemwikiError):
        return str(error)
    if isinstance(error, OSError):
        subject = f"{error.filename2 or error.filename}: " if error.filename else ""
        return (
            f"{subject}{error.strerror or error}. Check the path, its permissions and free space."
        )
    return f"unexpected {type(error).__name__}: {error}"
