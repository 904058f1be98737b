"""How many generated papers, slide decks and forms are read as they were written.

    python -m cenote_pipeline_tests.benchmarks.pdf_pages [COUNT] [FOLDER]

Chromium prints COUNT of each kind, and LibreOffice, if it is installed, as many papers and decks.
The files are kept in FOLDER. Exits 1 if fewer than nine in ten are right in all.
"""

import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from pptx import Presentation
from pptx.util import Pt

from cenote_pipeline import read_document
from cenote_pipeline_tests.browser import open_page
from cenote_pipeline_tests.readers.pdf.known_pages import Known, faults, form, paper, slides

WANTED = 0.9


def by_chromium(count: int, folder: Path) -> dict[Path, Known]:
    made = {}
    with open_page() as page:
        for known in (kind(seed) for kind in (paper, slides, form) for seed in range(count)):
            made[path := folder / f"chromium-{known.name}.pdf"] = known
            is_tagged = "form" in known.name or len(made) % 2 == 0
            page.set_content(known.html)
            page.pdf(path=path, prefer_css_page_size=True, print_background=True, tagged=is_tagged)
    return made


def by_libreoffice(count: int, folder: Path) -> dict[Path, Known]:
    made = {}
    for seed in range(count, 2 * count):
        known = made[path := folder / f"libreoffice-paper-{seed}.html"] = paper(seed, 1)
        # LibreOffice now and then drops the first paragraph of a page of HTML.
        page = known.html.replace("</style>", "</style></head><body><p>&nbsp;</p>")
        path.write_text(f"<html><head><meta charset=utf-8>{page}</body></html>", encoding="utf-8")
        known = made[path := folder / f"libreoffice-slides-{seed}.pptx"] = slides(seed)
        save_deck(known, path)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", folder, *made]
    subprocess.run(command, check=True, capture_output=True)
    return {path.with_suffix(".pdf"): known for path, known in made.items()}


def save_deck(known: Known, path: Path) -> None:
    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = known.title
    for (title,) in dict.fromkeys(known.paths.values()):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = "\n".join(x for x, at in known.paths.items() if at == (title,))
    label = deck.slides[2].shapes.add_textbox(Pt(220), Pt(420), Pt(300), Pt(70)).text_frame
    label.text = known.no_headings[0]
    label.paragraphs[0].runs[0].font.size = Pt(54)
    deck.save(path)


def main(count: int, folder: Path) -> int:
    folder.mkdir(exist_ok=True)
    made = by_chromium(count, folder)
    if shutil.which("soffice"):
        made |= by_libreoffice(count, folder)
    right, total = Counter(), Counter()
    for path, known in made.items():
        kind = path.stem.rpartition("-")[0]
        found = list(dict.fromkeys(faults(known, read_document(path))))
        total[kind] += 1
        right[kind] += not found
        if found:
            print(path.name, *found[:3], sep="\n    ")
    print("; ".join(f"{kind} {right[kind]} of {total[kind]}" for kind in total))
    return int(right.total() < WANTED * total.total())


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        count, folder = [*sys.argv[1:], *["20", scratch][len(sys.argv) - 1 :]]
        sys.exit(main(int(count), Path(folder).resolve()))
