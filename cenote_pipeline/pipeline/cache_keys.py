"""What a cached result depends on beside its input, so that a change redoes only its share."""

from functools import cached_property
from hashlib import sha256

from cenote_pipeline.chunking import CHUNKER_VERSION
from cenote_pipeline.chunking.tokens import tokenizer_fingerprint
from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.schemas import FORMAT
from cenote_pipeline.project.model import Plugins
from cenote_pipeline.readers import reader_version
from cenote_pipeline.settings import Settings
from cenote_pipeline.workers.plugins import versioned

_READ_LIMITS = ("max_unpacked_mb", "max_pages", "max_image_megapixels", "max_depth")
_CONTAINER_LIMITS = ("max_members", "max_nesting", "max_file_mb")
"""Each run applies these to the members anew, so only a failure depends on them."""


class CacheKeys:
    """Raises `ConfigurationError` for a plug-in or a tokenizer that cannot be loaded."""

    def __init__(self, settings: Settings, plugins: Plugins) -> None:
        if plugins.chunker and settings.document_context:
            raise ConfigurationError(
                f"document_context needs room in each chunk, which the chunker {plugins.chunker} "
                "does not leave. Leave one of them out, or have that chunker write the line."
            )
        self._settings = settings
        self._readers = {suffix: versioned(p, plugins) for suffix, p in plugins.readers.items()}
        self._readings: dict[tuple[str, str | None, bool], str] = {}
        self.steps = [versioned(step, plugins) for step in plugins.steps]
        self.chunking = _digest(
            FORMAT,  # So that the first run after an upgrade fills the new columns of every row.
            CHUNKER_VERSION,
            plugins.chunker and versioned(plugins.chunker, plugins),
            tokenizer_fingerprint(settings.tokenizer),
            settings.chunk_size,
            settings.overlap_tokens,
            settings.min_chunk_size,
            settings.merge_below,
            settings.document_context,
            settings.table_rows,
        )

    def reading(self, hint: str, content_type: str | None, used_ocr: bool) -> str:
        """A failure has no `content_type`: any reader, limit or language may have caused it."""
        if (key := (hint, content_type, used_ocr)) not in self._readings:
            digest = _digest(
                reader_version(None if hint.startswith(".") else content_type),
                self._readers.get(hint),
                self.steps,
                (used_ocr or content_type is None) and self._ocr,
                content_type is None and [getattr(self._settings, n) for n in _CONTAINER_LIMITS],
            )
            limits = (getattr(self._settings, limit) for limit in _READ_LIMITS)
            self._readings[key] = " ".join([digest, *map(str, limits)])
        return self._readings[key]

    def holds(self, recipe: str, hint: str, content_type: str | None, used_ocr: bool) -> bool:
        """Whether reading again would give the same. A text does under any higher limits too."""
        then, now = recipe.split(), self.reading(hint, content_type, used_ocr).split()
        if content_type is None or then[0] != now[0]:
            return then == now
        return all(float(old) <= float(new) for old, new in zip(then[1:], now[1:], strict=False))

    @cached_property
    def _ocr(self) -> tuple[str, str]:
        from cenote_pipeline.readers.ocr import ocr_fingerprint

        return ocr_fingerprint(self._settings), self._settings.ocr_languages


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:16]
