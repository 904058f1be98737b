"""The chunker beside LangChain, Chonkie and semchunk at 400 tokens: speed, stability and recall.

python -m cenote_pipeline_tests.benchmarks.chunking_peers [FOLDER [--dense]]

It reads the folder's .txt and .md files, or generates text. Recall needs a questions.jsonl in the
folder, each line with a `question`, the name of its `document`, and the `quotes` that answer it.
"""

import argparse
import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import mean, quantiles

import semchunk
from chonkie import RecursiveChunker
from langchain_text_splitters import RecursiveCharacterTextSplitter

from cenote_pipeline import Settings, chunk_text, token_count
from cenote_pipeline_tests.chunking import recall, texts
from cenote_pipeline_tests.published_tiktoken import published_tiktoken

SIZE, OVERLAP = 400, 60
INSERTED = "The harbour board discussed the matter once more in spring, and left it unchanged. "
Splitter = Callable[[str, str], list[str]]
"""From a file's name and text to its chunks."""


def splitters() -> dict[str, Splitter]:
    """New ones each time, since some remember the counts that they have made."""
    encoding, settings = published_tiktoken("cl100k_base"), Settings(chunk_size=SIZE)

    def count(text: str) -> int:
        return len(encoding.encode_ordinary(text))

    langchain = RecursiveCharacterTextSplitter(
        ["\n\n", "\n", ". ", ", ", " ", ""],
        chunk_size=SIZE,
        chunk_overlap=OVERLAP,
        length_function=count,
    )
    chonkie = RecursiveChunker(tokenizer=encoding, chunk_size=SIZE)
    semantic = semchunk.chunkerify(count, SIZE, memoize=False)
    return {
        "LangChain": lambda _, text: langchain.split_text(text),
        "Chonkie": lambda _, text: [chunk.text for chunk in chonkie(text)],
        "semchunk": lambda _, text: semantic(text, overlap=OVERLAP),
        "cenote-pipeline": lambda name, text: chunk_text(
            text, "markdown" if name.endswith(".md") else "plain", settings=settings
        ),
    }


def speed(chunker: str, documents: dict[str, str]) -> float:
    """Megabytes per CPU second, the best of three."""
    runs = []
    for _ in range(3):
        split, started = splitters()[chunker], time.process_time()
        for name, text in documents.items():
            split(name, text)
        runs.append(time.process_time() - started)
    return sum(len(text.encode()) for text in documents.values()) / 1e6 / min(runs)


def changes(split: Splitter, documents: dict[str, str]) -> list[int]:
    """New chunks after a sentence is inserted, at 24 places in each of the five longest texts."""
    counts, chance = [], Random(0)
    for name in sorted(documents, key=lambda name: -len(documents[name]))[:5]:
        text = documents[name][:50_000]
        before = set(split(name, text))
        places = [gap.end() for gap in re.finditer(r"\. ", text)] or [0]
        for at in chance.choices(places, k=24):
            counts.append(len(set(split(name, text[:at] + INSERTED + text[at:])) - before))
    return counts


def load(folder: Path | None) -> tuple[dict[str, str], list[dict]]:
    files = sorted([*folder.rglob("*.txt"), *folder.rglob("*.md")]) if folder else []
    if not files:
        return {f"{seed}.txt": texts.prose(seed, 400) for seed in range(5)}, []
    documents = {str(file): file.read_text("utf-8", "replace") for file in files}
    listing = folder / "questions.jsonl"
    lines = listing.read_text("utf-8").splitlines() if listing.exists() else []
    return documents, [json.loads(line) for line in lines]


def main(folder: Path | None, is_dense: bool) -> None:
    documents, questions = load(folder)
    for chunker, split in splitters().items():
        chunks = [(name, chunk) for name, text in documents.items() for chunk in split(name, text)]
        sizes, changed = [token_count(chunk) for _, chunk in chunks], changes(split, documents)
        figures = [
            f"{speed(chunker, documents):.1f} MB per CPU second",
            f"{mean(sizes):.0f} tokens (largest {max(sizes)})",
            f"{mean(changed):.1f} changed by an edit (95%: {quantiles(changed, n=20)[-1]:.0f})",
        ]
        if questions:
            search = recall.dense if is_dense else recall.bm25
            figures.append(f"recall {recall.mean_recall(chunks, questions, search):.1f}")
        print(f"{chunker}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--dense", action="store_true", help="search with e5-small-v2, not BM25")
    arguments = parser.parse_args()
    main(arguments.folder, arguments.dense)
