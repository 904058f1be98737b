"""How fast files are read, by content type, and whether time grows in step with length.

python -m cenote_pipeline_tests.benchmarks.reading [FOLDER]
"""

import sys
import time
from collections import Counter
from pathlib import Path

from cenote_pipeline import ReadError, Settings
from cenote_pipeline.readers import claimed_type, extract

SHAPES = {
    "50 MB of Markdown": (
        "markdown",
        "A *short* [line](a.html) of the text. " * 13 + "\n\n",
        100_000,
    ),
    "a 5 MB line of Markdown": ("markdown", "word ", 1_000_000),
    "100,000 Markdown headings": ("markdown", "## Heading\n\nText.\n\n", 100_000),
    "100,000 HTML headings": ("html", "<h2>Heading</h2><p>Text.</p>", 100_000),
}


def timed(data: bytes, claimed: str, settings: Settings) -> tuple[str, float]:
    started = time.process_time()
    document = extract(data, claimed, settings)
    return str(document.content_type), time.process_time() - started


def main(folder: Path) -> None:
    settings, sizes, seconds = Settings(), Counter(), Counter()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        try:
            content_type, taken = timed(path.read_bytes(), claimed_type(path.name), settings)
        except ReadError:
            continue
        sizes[content_type] += path.stat().st_size / 1e6
        seconds[content_type] += taken
    for content_type, size in sizes.most_common():
        print(
            f"{content_type}: {size:.1f} MB, {size / seconds[content_type]:.1f} MB per CPU second"
        )
    for name, (claimed, unit, count) in SHAPES.items():
        _, tenth, whole = (
            timed(unit.encode() * n, claimed, settings)[1] for n in (10, count // 10, count)
        )
        print(f"{name}: {whole:.2f} s, {whole / tenth:.0f} times as long as a tenth of it")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "data/raw"))
