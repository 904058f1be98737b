"""The examples in the manual, so that tests run them as they stand there."""

import re

from cenote_pipeline_tests.sites import ROOT


def examples(page):
    """Each code block of `docs/<page>.md` whose first line is a comment with a file's name."""
    text = (ROOT / "docs" / f"{page}.md").read_text()
    blocks = re.finditer(r"(?ms)^```\w+\n(# (\S+\.\w+)\n.*?)^```$", text)
    return {block[2]: block[1] for block in blocks}


def save_examples(page, folder, *names):
    for name in names:
        (folder / name).write_text(examples(page)[name])
