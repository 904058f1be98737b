"""Small pieces of text that several formats write alike."""

import re

from cenote_pipeline.document.numbering import roman

_NO_DESCRIPTION = re.compile(
    r"(?i)\W*+(?:(?:image|img|picture|photo|screenshot|icon|logo|alt(?: text)?)[\W\d]*+"
    r"|(?:\S+|[a-z]:\\.+)\.(?:png|jpe?g|gif|svg|webp|bmp|tiff?|[ew]mf)|image not found\W*+)?"
)


def image_text(alt: str) -> str:
    """An image's description, or "" for a file name or a placeholder. A symbol such as ✓ stays."""
    alt = alt.strip()
    return "" if len(alt) > 2 and _NO_DESCRIPTION.fullmatch(alt) else alt


def list_marker(style: str, number: int) -> str:
    """The marker of an item in a list of the style `-`, `1`, `a`, `A`, `i` or `I`."""
    if style == "-":
        return "-"
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return f"{number}."
    marker = roman(number) if style in "iI" else _lettered(number)
    return f"{marker.upper() if style.isupper() else marker}."


def _lettered(number: int) -> str:
    rounds, letter = divmod(number - 1, 26)
    return (_lettered(rounds) if rounds else "") + chr(ord("a") + letter)
