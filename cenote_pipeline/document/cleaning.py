"""Character-level cleaning, the same for every format."""

import re
import unicodedata

_ORDINARY_BYTES = bytes(range(0x20, 0x7F)) + b"\n\t"
_CONTROLS = "\x00-\x08\x0e-\x1f\x7f-\x9f"
_SPACES = "\xa0\u202f\u205f" + "".join(map(chr, range(0x2000, 0x200B)))
_INVISIBLE = "\xad\u2060\ufeff\ufffc\ufffe\uffff"
# Ligatures, Arabic letter shapes and Kangxi radicals: a font's glyphs, which no one searches for.
# The rest of NFKC is not wanted, since it turns m² into m2.
_GLYPHS = "\u2f00-\u2fd5\ufb00-\ufb06\ufb50-\ufdc7\ufe70-\ufefc"
_SURROGATES = "\ud800-\udfff"
# These scripts have no spaces, and use the zero-width one to mark where a word ends.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# How the second and later bytes of a UTF-8 character look when read as Windows-1252.
_TRAIL = "\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ"

_MOJIBAKE = re.compile(f"[Â-ÅÎ-ÑØÙà-ð][{_TRAIL}](?:(?<![à-ð].)|[{_TRAIL}])")
# Portuguese in capitals has the same look before a closing quote or a dash.
_CAPITALS = re.compile(r"[A-Z]{2}Ã[”’»…–—\xa0](?!\w)")
_TERMINAL_CODES = re.compile("\x1b\\[[0-9;?]{0,30}[A-Za-z]|[^\n\x08]\x08(?=[^\n\x08])")
_CONTROL = re.compile(f"[{_CONTROLS}]")
_SEPARATOR = re.compile("[\x1c-\x1f]")
_REPLACEMENTS = {
    **dict.fromkeys(_SPACES, " "),
    **dict.fromkeys(_INVISIBLE, ""),
    **dict.fromkeys("\x0b\x85\u2028", "\n"),
    **dict.fromkeys("\x0c\u2029", "\n\n"),
}
_ZERO_WIDTH_SPACE = re.compile(f"\u200b(?<![{_UNSPACED}]\u200b)")
_PIECE = re.compile(r"(?s).{1,500}[^\x00-\x7f、。]{0,500}")
_GLYPH_RUN = re.compile(f"[{_GLYPHS}]+")
_SURROGATE = re.compile(f"[{_SURROGATES}]")
_UNWANTED = re.compile(f"[{_CONTROLS}{''.join(_REPLACEMENTS)}\u200b{_GLYPHS}{_SURROGATES}]")


def clean_text(text: str) -> str:
    """The text in NFC, with `\\n` for every line ending and without invisible debris."""
    # Most text is nearly all ASCII, and searching only the rest is eight times quicker.
    rare = text.encode(errors="surrogatepass").translate(None, _ORDINARY_BYTES)
    if not rare:
        return text
    characters = rare.decode(errors="surrogatepass")
    if "\r" in characters:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        characters = characters.replace("\r", "")
    if _MOJIBAKE.search(characters) and _MOJIBAKE.search(text):
        characters = text = "\n".join(map(_without_mojibake, text.split("\n")))
    if unwanted := _UNWANTED.findall(characters):
        text = _repaired(text, "".join(set(unwanted)))
    if unicodedata.is_normalized("NFC", text):
        return text
    # In pieces, since the time to sort a run of combining marks grows with its square.
    return "".join([unicodedata.normalize("NFC", piece) for piece in _PIECE.findall(text)])


def clean_line(text: str) -> str:
    """`clean_text`, with each run of whitespace as one space."""
    return " ".join(clean_text(text).split())


def _without_mojibake(line: str) -> str:
    if not _MOJIBAKE.search(line) or not _MOJIBAKE.search(_CAPITALS.sub("", line)):
        return line
    from ftfy import fix_encoding  # Slow to import and to run, so only for lines with signs.

    return fix_encoding(line)


def _repaired(text: str, characters: str) -> str:
    if _SURROGATE.search(characters):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    if "\xad" in characters:
        text = re.sub("\xad\n(?=\\w)", "", text)
    for character in _REPLACEMENTS.keys() & characters:
        text = text.replace(character, _REPLACEMENTS[character])
    if "\u200b" in characters:
        text = _ZERO_WIDTH_SPACE.sub("", text)
    if _GLYPH_RUN.search(characters):
        text = _GLYPH_RUN.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    if _CONTROL.search(characters):
        lines = _TERMINAL_CODES.sub("", text).split("\n")
        text = "\n".join(map(_without_controls, lines))
    return text


def _without_controls(line: str) -> str:
    """Drop stray controls. A line full of them is noise, and must stay recognizable as such."""
    line = _SEPARATOR.sub(" ", line.strip("\x00"))
    count = len(_CONTROL.findall(line))
    if count > 3 and count * 8 > len(line):
        return _CONTROL.sub("\ufffd", line)
    return _CONTROL.sub(_meant_by, line)


def _meant_by(control: re.Match[str]) -> str:
    """The upper controls are quotes and dashes of Windows-1252 that were read as Latin-1."""
    return control[0].encode("latin-1").decode("cp1252", "ignore") if control[0] > "\x7f" else ""
