"""A folder to Parquet: beside bare scripts, unchanged, after one edit, and at ten times the size.

python -m cenote_pipeline_tests.benchmarks.throughput [FOLDER] [--times 10]

It reads the folder's .md files, or generates some.
"""

import argparse
import re
import tempfile
import time
from hashlib import sha256
from pathlib import Path
from timeit import repeat

import duckdb
import polars as pl

from cenote_pipeline_tests.benchmarks.chunking_peers import splitters
from cenote_pipeline_tests.benchmarks.measuring import measure
from cenote_pipeline_tests.sites import COMMAND, prose


def write_copies(texts: dict[str, str], folder: Path, times: int) -> None:
    """Each copy's headings are its own, and so its chunks are."""
    for copy in range(times):
        for name, text in texts.items():
            (file := folder / str(copy) / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(re.sub(r"(?m)^#+ ", rf"\g<0>{copy} ", text) if copy else text)


def script(chunker: str, source: Path) -> float:
    """Seconds for one process that reads, splits, hashes and writes, with no checks or state."""
    started, split = time.perf_counter(), splitters()[chunker]
    rows = [
        (str(file), chunk, sha256(chunk.encode()).hexdigest())
        for file in source.rglob("*.md")
        for chunk in split(file.name, file.read_text())
    ]
    pl.DataFrame(rows, orient="row").write_parquet(source.with_name("script.parquet"))
    return time.perf_counter() - started


def stored(lake: Path) -> dict[tuple[int, int], int]:
    """The size of each file of the lake; links to one file count once."""
    states = (file.stat() for file in lake.rglob("*") if file.is_file())
    return {(state.st_ino, state.st_mtime_ns): state.st_size for state in states}


def look_ups(lake: Path) -> list[str]:
    """One document's chunks by a plain glob, beside a search through all of them."""
    glob = str(lake / "chunks" / "**" / "*.parquet")
    wanted = pl.scan_parquet(glob).select(pl.col("document_id").max()).collect().item()
    queries = {
        "Polars": lambda: pl.scan_parquet(glob).filter(document_id=wanted).collect(),
        "DuckDB": lambda: duckdb.sql(
            f"select content from '{glob}' where document_id = '{wanted}'"
        ).fetchall(),
        "a whole scan": lambda: pl.scan_parquet(glob).filter(content="?").collect(),
    }
    return [f"{name} {min(repeat(q, number=1, repeat=2)):.2f} s;" for name, q in queries.items()]


def pipeline(source: Path) -> None:
    lake = source.with_name("lake")
    command = [COMMAND, "run", source, "--out", lake]
    first, peak = measure(command)
    run = pl.read_parquet(lake / "statistics" / "**" / "*.parquet").row(0, named=True)
    stages = (f"{s} {run[f'{s}_ms'] / 1000:.1f}" for s in ("extraction", "chunking", "validation"))
    print(f"  first run   {first:6.1f} s, {peak:,.0f} MB; {run['chunks']:,} chunks;", *stages)
    print("  one document", *look_ups(lake))
    print("  unchanged   {:6.1f} s, {:,.0f} MB".format(*measure(command)))
    before = stored(lake)
    with min(source.rglob("*.md")).open("a") as file:
        file.write("\n\nThis sentence is new today.\n")
    seconds, peak = measure(command)
    written = sum(size for key, size in stored(lake).items() if key not in before)
    print(
        f"  one edit    {seconds:6.1f} s, {peak:,.0f} MB; "
        f"wrote {written / 1e6:,.0f} MB of a lake of {sum(before.values()) / 1e6:,.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--times", type=int, default=10)
    given = parser.parse_args()
    files = sorted(given.folder.rglob("*.md")) if given.folder else []
    texts = {str(f.relative_to(given.folder)): f.read_text(errors="replace") for f in files}
    texts = texts or {f"{number}.md": prose(number, 5, 14) for number in range(2000)}
    for times in sorted({1, given.times}):
        with tempfile.TemporaryDirectory() as scratch:
            write_copies(texts, source := Path(scratch, "source"), times)
            print(f"{len(texts) * times:,} files", flush=True)
            for chunker in ("LangChain", "Chonkie") if times == 1 else ():
                print(f"  {chunker:11} {script(chunker, source):6.1f} s")
            pipeline(source)


if __name__ == "__main__":
    main()
