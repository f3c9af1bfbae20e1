"""Each setting is declared once, in `declared.py`. The checked models are made from that."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unbubble.settings.model import Settings as Settings

MAX_TOP_K = 1000


def __getattr__(name: str) -> Any:
    # `unbubble --help` reads the declarations, and must not wait for pydantic.
    if name != "Settings":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from unbubble.settings.model import Settings

    return Settings
