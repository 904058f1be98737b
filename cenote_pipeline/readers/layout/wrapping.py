"""Undoing line breaks: what joins two lines, and whether a hyphen at the break is the word's."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from cenote_pipeline.readers.layout.page import Line
from cenote_pipeline.readers.layout.paragraphs import is_full
from cenote_pipeline.readers.layout.scripts import space_between

_HYPHENS = "-\u2010\u00ad"
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_ADDRESS_START = re.compile(r"(?:://|/\w+/)\S*[/.]$")
_ADDRESS_REST = re.compile(r"(?!https?:)[a-z0-9~][\w~-]*(?:[/=#]|\.[a-z]{2})")
# "pre- and post-war", "Ein- und Ausgang": the hyphen stands for a word's second half.
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "bzw", "sowie", "och", "eller"})
# English compounds that are known by one half, or by a small word in their middle.
_COMPOUND = re.compile(
    r"(?:well|self|non|half|cross|high|low|long|short|third|cost|full)-(?!est$|ness|ings?$)\w{4}.*"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty-(?:one|two|three|four|five|six|seven|eight|nine)"
    r"|.{4,}-(?:based|related|specific|oriented|driven|friendly|making|owned|term|scale)"
    r"|.+-(?:the|of|to|and|by|a)-.+|[ex]-(?:mails?|rays?)"
)


class Unwrapper:
    """Joins lines, and asks the document's own spelling about each hyphen."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(texts)

    @cached_property
    def _words(self) -> set[str]:
        text = re.sub(r"-\n\w+", "-0", "\n".join(self._texts)).lower()
        tokens = " ".join(token for token in set(text.split()) if not token.endswith("-0"))
        return set(_WORD.findall(tokens))

    def join(self, lines: Sequence[Line]) -> str:
        """The lines as running text. A line that was ended on purpose stays a line."""
        texts = [line.text for line in lines]
        for index, (line, following) in enumerate(pairwise(lines)):
            kept, joint = self.mend(line.text, following.text)
            is_row = line.tabbed or following.tabbed or " … " in line.text
            is_ended = not following.text[0].islower() and (is_row or not is_full(line, following))
            texts[index] = kept + (
                "\n" if is_ended or (line.tabbed and following.tabbed) else joint
            )
        return "".join(texts)

    def mend(self, before: str, after: str) -> tuple[str, str]:
        """What remains of the text before a break, and what to put between the two."""
        if before[-1] not in _HYPHENS or not before[-2:-1].isalnum():
            is_address = _ADDRESS_START.search(before[-200:]) and _ADDRESS_REST.match(after)
            return before, "" if is_address else space_between(before, after)
        head, tail = before[:-1].rsplit(" ", 1)[-1].lstrip("(\"'"), _WORD.match(after)
        if before[-1] == "\u00ad":
            return before[:-1], ""
        if not tail or not head[-1].isalpha():
            return before, ""
        return self._mend_word(before, head, tail[0])

    def _mend_word(self, before: str, head: str, tail: str) -> tuple[str, str]:
        first, second = head.lower(), tail.lower()
        if first + second in self._words:
            return before[:-1], ""
        if second in _CONJUNCTIONS:
            return before, " "
        is_compound = (
            f"{first}-{second}" in self._words
            or _COMPOUND.fullmatch(f"{first}-{second}")
            or head.isupper() != tail[0].isupper()
            or (min(len(first), len(second)) > 3 and {first, second} <= self._words)
        )
        return before if is_compound else before[:-1], ""
