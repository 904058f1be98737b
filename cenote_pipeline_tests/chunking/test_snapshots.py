"""The sample corpus as it is cut today, so that a moved cut shows in a diff.

After a change that is meant to move cuts, raise CHUNKER_VERSION and write the snapshots anew:

    python -m cenote_pipeline_tests.chunking.test_snapshots
"""

import shutil
from pathlib import Path

import pytest

from cenote_pipeline import Settings, read_document
from cenote_pipeline.chunking import cut
from cenote_pipeline_tests.sites import SAMPLES

SNAPSHOTS = Path(__file__).with_name("snapshots")
# OCR differs from one machine to the next.
FORMATS = (".md", ".txt", ".html", ".pdf", ".docx", ".pptx", ".xlsx", ".csv", ".py")
FILES = sorted(p for p in SAMPLES.rglob("*") if p.suffix in FORMATS and "scan" not in p.stem)
SIZES = (400, 100)


def snapshot_of(file: Path) -> Path:
    return SNAPSHOTS / f"{'.'.join(file.relative_to(SAMPLES).parts)}.txt"


def render(file: Path) -> str:
    document, parts = read_document(file), []
    for size in SIZES:
        parts.append(f"======== chunk_size {size}\n")
        for chunk in cut(document, Settings(chunk_size=size)):
            parts.append(f"-------- {chunk.size} tokens, cut: {chunk.cut}\n{chunk.content}\n")
    return "".join(parts)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_no_cut_has_moved(file):
    assert render(file) == snapshot_of(file).read_text("utf-8"), __doc__


if __name__ == "__main__":
    shutil.rmtree(SNAPSHOTS, ignore_errors=True)
    SNAPSHOTS.mkdir()
    for file in FILES:
        snapshot_of(file).write_text(render(file), "utf-8", newline="\n")
