"""Whether the time to chunk grows in step with length. Ten times the text should take ten times.

python -m cenote_pipeline_tests.benchmarks.chunking_growth
"""

import time
from random import Random

from cenote_pipeline import chunk_text
from cenote_pipeline_tests.chunking import texts

PROSE = texts.prose(0, 2000)
LINE = " ".join(PROSE.split())
# Each shape's content type, and its text for a given number of tenths.
SHAPES = {
    "50 MB of plain paragraphs": ("plain", lambda tenths: repeated(PROSE, 5_000_000 * tenths)),
    "50 MB of Markdown": (
        "markdown",
        lambda tenths: repeated(texts.markdown(0, 2000) + "\n\n", 5_000_000 * tenths),
    ),
    "a 5 MB line of sentences": ("plain", lambda tenths: repeated(LINE, 500_000 * tenths)),
    "a 5 MB line of one word repeated": ("plain", lambda tenths: "word " * 100_000 * tenths),
    "a 5 MB line without spaces": (
        "plain",
        lambda tenths: "".join(Random(0).choices("ACGT", k=500_000 * tenths)),
    ),
    "100,000 Markdown headings": ("markdown", lambda tenths: headings("## Stop {}", tenths)),
    "100,000 plain headings": ("plain", lambda tenths: headings("SECTION {}", tenths)),
}


def repeated(text: str, length: int) -> str:
    return (text * (length // len(text) + 1))[:length]


def headings(form: str, tenths: int) -> str:
    return "".join(f"{form.format(n)}\n\nThe ferry calls here.\n\n" for n in range(10_000 * tenths))


def seconds(text: str, content_type: str) -> float:
    started = time.process_time()
    chunk_text(text, content_type)
    return time.process_time() - started


def main() -> None:
    for name, (content_type, write) in SHAPES.items():
        tenth = min(seconds(write(1), content_type) for _ in range(2))
        whole = seconds(write(10), content_type)
        print(f"{name}: {whole:.1f} CPU s, {whole / tenth:.1f} times as long as a tenth of it")


if __name__ == "__main__":
    main()
