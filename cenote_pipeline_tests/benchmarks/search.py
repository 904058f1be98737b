"""The time that making the index takes, that following an edit takes, and that a question takes.

python -m cenote_pipeline_tests.benchmarks.search [FOLDER]

The questions are eight words from chunks that are drawn at random.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import quantiles

from cenote_pipeline import Lake
from cenote_pipeline_tests.sites import COMMAND

QUESTIONS, EDITED = 200, 20


def main(folder):
    with tempfile.TemporaryDirectory() as home:
        source, lake, chance = Path(home, "source"), Path(home, "lake"), random.Random(0)
        shutil.copytree(folder, source)
        (source / "closed").mkdir()
        (source / "closed" / "_meta.yaml").write_text("acl: [board]")
        (source / "closed" / "plan.txt").write_text("Only the board may read of this plan.")

        def run():
            subprocess.run([COMMAND, "run", source, "--out", lake], stdout=subprocess.DEVNULL)

        def ask(question, groups=()):
            wall, cpu = time.perf_counter(), time.process_time()
            Lake(lake).search("default", question, groups=groups)
            return time.perf_counter() - wall, time.process_time() - cpu

        run()
        chunks = Lake(lake).query("default", columns=["content", "source_path"])
        print(f"{chunks.height:,} chunks")
        print("first question: {:.1f} s, {:.1f} s of CPU".format(*ask("plan")))
        texts = [
            text.split()
            for text in chunks["content"].sample(QUESTIONS, with_replacement=True, seed=0)
        ]
        questions = [
            " ".join(words[chance.randrange(max(1, len(words) - 8)) :][:8]) for words in texts
        ]
        for reader, groups in (("all", ["board"]), ("all but one file", [])):
            shares = quantiles((ask(question, groups)[0] * 1000 for question in questions), n=20)
            print(
                f"a reader of {reader}: median {shares[9]:.0f} ms, 95% within {shares[18]:.0f} ms"
            )
        texts = [file for file in sorted(source.rglob("*")) if file.suffix in (".md", ".txt")]
        for file in chance.sample(texts, min(EDITED, len(texts))):
            file.write_bytes(file.read_bytes() + b"\n\nThis sentence is new today.\n")
        run()
        print("first question after some edits: {:.1f} s, {:.1f} s of CPU".format(*ask("plan")))


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "data/raw")
