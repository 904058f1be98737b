"""Whether each figure stands behind its own labels, in printed tables of known content.

    python -m cenote_pipeline_tests.benchmarks.pdf_tables [--samples N] [--seed N] [--scans]

Prints each sample through Chromium, and through LibreOffice where that is installed. With
--scans, pictures of Chromium's pages are read by OCR instead. --keep FOLDER keeps the files.
Exits 1 below 90% right or above 1% wrong. The folder that `make bench` passes is ignored.
"""

import argparse
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from pypdfium2 import PdfDocument

from cenote_pipeline import read_document
from cenote_pipeline_tests.browser import open_page
from cenote_pipeline_tests.readers.pdf.known_tables import printed_by, sample, verdicts

WANTED_RIGHT, MOST_WRONG = 0.90, 0.01
DPI = 300


def print_all(seeds: range, folder: Path, as_scans: bool) -> None:
    (folder / "chromium").mkdir(parents=True, exist_ok=True)
    with open_page() as page:
        for seed in seeds:
            (folder / f"{seed}.html").write_text(sample(seed).html, encoding="utf-8")
            (folder / "chromium" / f"{seed}.pdf").write_bytes(printed_by(page, sample(seed)))
    if as_scans:
        for path in folder.glob("chromium/*.pdf"):
            scan(path)
    elif program := shutil.which("soffice"):
        profile = f"-env:UserInstallation={(folder / 'profile').resolve().as_uri()}"
        options = ["--headless", "--convert-to", "pdf", "--outdir", folder / "libreoffice"]
        sources = [folder / f"{seed}.html" for seed in seeds]
        subprocess.run([program, profile, *options, *sources], check=True, capture_output=True)


def scan(path: Path) -> None:
    """Replace the file's pages by pictures of them."""
    with PdfDocument(path.read_bytes()) as document:
        first, *rest = (page.render(scale=DPI / 72, grayscale=True).to_pil() for page in document)
        first.save(path, save_all=True, append_images=rest, resolution=DPI, quality=90)


def measure(seeds: range, folder: Path, as_scans: bool) -> int:
    print_all(seeds, folder, as_scans)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for path in sorted(folder.glob("*/*.pdf")):
        source = sample(int(path.stem))
        found = verdicts(source, read_document(path).content)
        for group in (f"kind: {source.kind}", f"look: {source.look}", path.parent.name, "~"):
            counts[group] += found
    for group, found in sorted(counts.items()):
        right, wrong = found["right"] / found.total(), found["wrong"] / found.total()
        name = "all" if group == "~" else group
        print(f"{name:22}{found.total():7} figures, {right:6.1%} right, {wrong:5.1%} wrong")
    return int(right < WANTED_RIGHT or wrong > MOST_WRONG)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("ignored", nargs="?")
    parser.add_argument("--samples", type=int, default=140)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scans", action="store_true")
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        seeds = range(given.seed, given.seed + given.samples)
        sys.exit(measure(seeds, given.keep or Path(scratch), given.scans))
