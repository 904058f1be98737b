import random
import re
from dataclasses import replace
from itertools import pairwise

import pytest

from cenote_pipeline import Settings
from cenote_pipeline.chunking import cut
from cenote_pipeline.chunking.coverage import lost_spans
from cenote_pipeline.document.model import Page
from cenote_pipeline.readers.text.parsing import parse_text
from cenote_pipeline.workers.realign import realign
from cenote_pipeline_tests.sites import prose

MIXED = """

- one item
- two items

| a | b |
| - | - |
| 1 | 2 |

```py
x = 1

y = 2
```

"""
DOCUMENT = parse_text(prose("a", 2, 4) + MIXED + prose("b", 2, 4), "markdown")


def headings(document):
    return [document.content[b.start : b.end] for b in document.blocks if b.kind == "heading"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("a", "[removed]"),
        lambda text: "A notice.\n\n" + text + "\n\nAnother notice.",
        lambda text: re.sub(r"(?s)- one.*?```\n\n", "", text),
        lambda text: text.replace(". ", ".\n"),
        lambda text: "A notice.\n" + re.sub(r"- one.*\n", "", text),
        lambda text: text.replace(". ", ".\n").replace("Part", "Part of a long book,"),
    ],
)
def test_headings_stay_headings(edit):
    changed = realign(DOCUMENT, replace(DOCUMENT, content=edit(DOCUMENT.content)))
    assert headings(changed) == re.findall(r"(?m)^.*\d of \S+$", changed.content)


def test_a_page_that_starts_inside_a_paragraph_starts_at_the_same_word():
    old = parse_text("Ask somebody.long@example.com now. Then the second page begins.", "plain")
    old = replace(old, pages=(Page(1, 0), Page(2, old.content.index("Then"))))
    new = realign(old, replace(old, content=re.sub(r"\S+@\S+", "[email]", old.content)))
    assert new.content[new.pages[1].start :] == "Then the second page begins."


@pytest.mark.parametrize("seed", range(10))
def test_any_edit_leaves_blocks_in_order_and_loses_no_text(seed):
    chance, settings = random.Random(seed), Settings(chunk_size=40)
    for _ in range(40):
        text = DOCUMENT.content
        for _ in range(chance.randint(1, 6)):
            start = chance.choice([0, len(text), chance.randint(0, len(text))])
            new = chance.choice(["", "X", "\n", "\n\n", " ", "new words\n" * 30])
            text = text[:start] + new + text[start + chance.choice([0, 1, 9, 300]) :]
        changed = realign(DOCUMENT, replace(DOCUMENT, content=text))
        assert all(one.end <= other.start for one, other in pairwise(changed.blocks))
        candidates = cut(changed, settings)
        assert lost_spans(changed.content, candidates) == []
        assert all(candidate.size <= 40 for candidate in candidates)
