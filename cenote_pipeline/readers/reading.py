"""The one way in which bytes are read, for the library and the pipeline alike."""

import errno
from dataclasses import replace

from cenote_pipeline.document.model import ContentType, Document
from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.formats import FORMATS, reader_of
from cenote_pipeline.readers.language import detect_language
from cenote_pipeline.readers.sniffing import sniff, sniff_table
from cenote_pipeline.readers.text.decoding import decode
from cenote_pipeline.readers.text.detection import detect_with_reason
from cenote_pipeline.readers.text.parsing import parse_text
from cenote_pipeline.readers.title import title_of
from cenote_pipeline.settings import Settings

_TEXT_TYPES = {content_type.value: content_type for content_type in ContentType}
_DELIMITED = ("csv", "tsv")
_SHEETS = ("xls", "xlsx")
_FEWEST_WORDS = 20
_SHORTAGES = (errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ENOSPC)
"""These are the machine's faults, as when Tesseract cannot start, and not the file's."""

_Reading = tuple[Document, float, str]
"""A document, how sure its content type is, and why."""


def extract(data: bytes, hint: str, settings: Settings) -> Document:
    """Read a file's bytes; `hint` is the `reader_hint` of its name.

    Raises `ReadError`, or `MemoryError`, which is for the caller that set the limit to explain.
    """
    try:
        document, confidence, reason = _read(data, hint, settings)
    except (ReadError, MemoryError, ImportError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is no `Exception`.
        if isinstance(error, OSError) and error.errno in _SHORTAGES:
            raise ReadError(
                "crashed", f"{error.strerror}. Run again when the machine is less busy."
            ) from None
        # The parser's own message may quote the text, and this one is logged.
        cause = (
            f"The file is damaged: its reader stopped with {type(error).__name__}. Save it anew."
        )
        raise ReadError("corrupt", cause) from None
    is_unreadable = any(removal.reason == "unreadable" for removal in document.removed)
    if not document.content.strip() and not is_unreadable:
        aside = " besides navigation, metadata or hidden parts" if document.removed else ""
        raise ReadError("blank", f"The file holds no text{aside}.")
    return replace(
        document,
        title=title_of(document),
        language=detect_language(document),
        type_confidence=confidence,
        type_reason=reason,
    )


def _read(data: bytes, hint: str, settings: Settings) -> _Reading:
    if content_type := sniff(data, hint):
        reason = f"its bytes are those of {content_type}"
        if hint and hint != content_type:
            reason += f", although the file's name says {hint.partition(':')[0]}"
        return reader_of(content_type)(data, settings), 1.0, reason
    text = decode(data)
    if text is None:
        raise _not_text(hint)
    if not text or text.isspace():
        raise ReadError("blank", "The file holds no text.")
    return _read_text(text, hint, settings)


def _read_text(text: str, hint: str, settings: Settings) -> _Reading:
    named, _, language = hint.partition(":")
    found, confidence, reason = detect_with_reason(text, _TEXT_TYPES.get(named))
    is_page = found is ContentType.HTML and text.lstrip().startswith("<")
    if hint in _DELIMITED and not is_page:
        return _read_delimited(text, hint, settings), 1.0, f"the file's name says {hint}"
    # Spreadsheets save delimited text as .txt, and many systems export it as .xls.
    may_be_table = found is ContentType.PLAIN and named not in ("markdown", "html")
    if may_be_table and (delimited := sniff_table(text, fewest_rows=2 if hint in _SHEETS else 3)):
        reason = "its lines are delimited rows of equal length"
        return _read_delimited(text, delimited, settings), 0.9, reason
    if hint in FORMATS and not is_page and not _is_prose(text, found):
        label = FORMATS[hint].label
        cause = f"Its name says {label}, but it holds other text. Copy it again, or name it .txt."
        raise ReadError("corrupt", cause)
    document = parse_text(text, found, language=language, max_depth=settings.max_depth)
    return document, confidence, reason


def _read_delimited(text: str, content_type: str, settings: Settings) -> Document:
    from cenote_pipeline.readers.grids.delimited import read_delimited

    return read_delimited(text, content_type, settings)


def _is_prose(text: str, found: ContentType) -> bool:
    """A misnamed document, as opposed to what a failed download or export leaves behind."""
    words = {word for word in text[:4096].split() if word.isalpha()}
    return found is not ContentType.CODE and len(words) >= _FEWEST_WORDS


def _not_text(hint: str) -> ReadError:
    if hint in FORMATS:
        cause = f"Its name says {FORMATS[hint].label}, but its bytes do not. Copy or save it anew."
        return ReadError("corrupt", cause)
    if hint in _TEXT_TYPES or hint in _DELIMITED:
        return ReadError("corrupt", "Its name says text, but it holds binary data. Save it anew.")
    if hint in ("doc", "ppt"):
        return ReadError(
            "unsupported", f"Old .{hint} files are not read. Save it anew as .{hint}x."
        )
    return ReadError("unsupported", "It holds binary data in a format that is not read.")
