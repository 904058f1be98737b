"""The `tesseract` program: whether it is there, how to get it, and one run of it."""

import os
import shutil
import subprocess
from functools import lru_cache

from cenote_pipeline.errors import ReadError
from cenote_pipeline.settings import Settings

SECONDS_PER_PAGE = 120


def ocr_fingerprint(settings: Settings) -> str:
    """Tesseract's version and the wanted languages that it has; "" without Tesseract."""
    if not (program := shutil.which("tesseract")) or not (version := _version(program)):
        return ""
    installed = _languages(program)
    return f"{version} {'+'.join(x for x in settings.ocr_languages.split('+') if x in installed)}"


def require_tesseract(settings: Settings) -> None:
    """Raise `ocr_unavailable`, with the line that installs what is missing."""
    wanted = settings.ocr_languages.split("+")
    version, _, present = ocr_fingerprint(settings).partition(" ")
    if not (missing := [language for language in wanted if language not in present.split("+")]):
        return
    packages = list(dict.fromkeys(map(_debian_package, missing)))
    formulas = ["tesseract-lang"] if missing != ["eng"] else []
    if version:
        lack = f"Tesseract lacks the language {'+'.join(missing)} (ocr_languages)"
    else:
        lack = "Tesseract is not installed"
        packages = ["tesseract-ocr", *(name for name in packages if name != "tesseract-ocr-eng")]
        formulas.insert(0, "tesseract")
    renamed = " Debian leaves script/ out of the name." if "script/" in "+".join(missing) else ""
    raise ReadError(
        "ocr_unavailable",
        f"This is a scan, and {lack}. Run `sudo apt-get install {' '.join(packages)}` or "
        f"`brew install {' '.join(formulas or ['tesseract'])}`; the next run then reads the file."
        + renamed,
    )


def _debian_package(language: str) -> str:
    """A script's package is named by its ISO 15924 code, which does not follow from its name."""
    if language.removeprefix("script/")[:1].isupper():
        return "'tesseract-ocr-script-*'"
    return f"tesseract-ocr-{language.replace('_', '-')}"


def run_tesseract(image: bytes, *options: str) -> subprocess.CompletedProcess[bytes]:
    """One run on one image. Raises `subprocess.TimeoutExpired` if it takes too long."""
    command = ["tesseract", "stdin", "stdout", *options]
    if os.name == "posix":
        # The timeout below dies with a killed worker. A limit on CPU time stays with Tesseract.
        limited = f'ulimit -t {SECONDS_PER_PAGE} 2>/dev/null; exec "$@"'
        command = ["/bin/sh", "-c", limited, "sh", *command]
    return subprocess.run(
        command,
        input=image,
        capture_output=True,
        timeout=SECONDS_PER_PAGE,
        # Workers already fill the cores, and Tesseract's threads slow to a crawl when they share.
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        check=False,
    )


def _version(program: str) -> str:
    try:
        return _version_of(program, os.stat(program).st_mtime_ns)
    except OSError:
        return ""


@lru_cache
def _version_of(program: str, modified: int) -> str:
    words = _ask(program, "--version").split()
    return words[1] if len(words) > 1 else ""


def _languages(program: str) -> list[str]:
    """Not cached: a long-lived process must notice a language that was just installed."""
    return _ask(program, "--list-langs").splitlines()[1:]


def _ask(program: str, option: str) -> str:
    try:
        done = subprocess.run([program, option], capture_output=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return (done.stdout or done.stderr).decode(errors="replace")
