"""How fast PDFs are read, beside the layout analysis of bare liteparse.

    python -m cenote_pipeline_tests.benchmarks.pdf [FOLDER]

Exits 1 below a third of liteparse's speed. Scans are left out: liteparse does no OCR here.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from time import process_time

from liteparse import LiteParse

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers import pdf
from cenote_pipeline.settings import Settings

ROUNDS = 3
WANTED = 1 / 3


def pages_with_text(data: bytes, settings: Settings) -> int:
    """The number of pages; 0 for a file that needs OCR or cannot be read."""
    try:
        pages = pdf.read(data, settings).pages
    except ReadError:
        return 0
    return len(pages) if all(page.ocr_confidence is None for page in pages) else 0


def seconds(read: Callable[[bytes], object], files: list[bytes]) -> float:
    start = process_time()
    for data in files:
        read(data)
    return process_time() - start


def main(folder: Path) -> int:
    settings = Settings()
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() == ".pdf"]
    counts = [(data, pages_with_text(data, settings)) for data in map(Path.read_bytes, paths)]
    files, pages = [data for data, count in counts if count], sum(count for _, count in counts)
    if not files:
        print(f"No PDF with a text layer in {folder}.", file=sys.stderr)
        return 2
    bare = LiteParse(
        ocr_enabled=False,
        output_format="markdown",
        extract_blocks=True,
        extract_links=False,
        image_mode="off",
        max_pages=settings.max_pages,
        quiet=True,
    )
    repeated = files * max(1, 200 // pages)  # A few pages are too quick to time.
    rounds = [
        (seconds(lambda data: pdf.read(data, settings), repeated), seconds(bare.parse, repeated))
        for _ in range(ROUNDS)
    ]
    ours, theirs = (
        pages * len(repeated) / len(files) / min(times) for times in zip(*rounds, strict=True)
    )
    print(f"{len(files)} of {len(paths)} files, {pages} pages, best of {ROUNDS} rounds")
    print(f"pages per CPU second: ours {ours:.0f}, liteparse {theirs:.0f}")
    print(f"ratio {ours / theirs:.2f} (wanted {WANTED:.2f})")
    return int(ours / theirs < WANTED)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else "data/raw")))
