"""The `tesseract` program: whether it is there, how to get it, and one run of it."""

import os
import shutil
import subprocess
from functools import lru_cache

from cenote_pipeline.errors import ReadError
from cenote_pipeline.settings import Settings

SECONDS_PER_PAGE = 120
_SECONDS_PER_QUESTION = 60


def ocr_fingerprint(settings: Settings) -> str:
    """Tesseract's version and the wanted languages that it has; "" without Tesseract."""
    try:
        version, languages = _installed(settings)
    except ReadError:
        return ""
    return version and f"{version} {'+'.join(languages)}"


def require_tesseract(settings: Settings) -> None:
    """Raise `ocr_unavailable`, with the line that installs what is missing."""
    wanted = settings.ocr_languages.split("+")
    version, present = _installed(settings)
    if not (missing := [language for language in wanted if language not in present]):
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
    """One run on one image. Raises `crashed` if it is killed or takes too long."""
    command = ["tesseract", "stdin", "stdout", *options]
    if os.name == "posix":
        # The timeout below dies with a killed worker. A limit on CPU time stays with Tesseract.
        limited = f'ulimit -t {SECONDS_PER_PAGE} 2>/dev/null; exec "$@"'
        command = ["/bin/sh", "-c", limited, "sh", *command]
    return _run(command, image, SECONDS_PER_PAGE)


def did_not_finish(how: str) -> ReadError:
    """The next run tries again, and the document keeps its last good text until then."""
    return ReadError("crashed", f"Tesseract {how}. Run again when the machine is less busy.")


def _run(command: list[str], data: bytes, seconds: float) -> subprocess.CompletedProcess[bytes]:
    # Workers already fill the cores, and Tesseract's threads slow to a crawl when they share.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=seconds, env=environment, check=False
        )
    except subprocess.TimeoutExpired:
        raise did_not_finish(f"did not finish within {seconds} seconds") from None
    except OSError as error:
        raise did_not_finish(f"could not be started: {error.strerror}") from None
    if done.returncode < 0:
        raise did_not_finish(f"was ended by signal {-done.returncode}")
    return done


def _installed(settings: Settings) -> tuple[str, list[str]]:
    """Tesseract's version, or "", and those of the wanted languages that it has."""
    program = shutil.which("tesseract")
    if not program or not (version := _version(program, os.stat(program).st_mtime_ns)):
        return "", []
    # Not cached: a long-lived process must notice a language that was just installed.
    languages = _ask(program, "--list-langs").splitlines()[1:]
    return version, [name for name in settings.ocr_languages.split("+") if name in languages]


@lru_cache
def _version(program: str, modified: int) -> str:
    words = _ask(program, "--version").split()
    return words[1] if len(words) > 1 else ""


def _ask(program: str, option: str) -> str:
    done = _run([program, option], b"", _SECONDS_PER_QUESTION)
    return "" if done.returncode else (done.stdout or done.stderr).decode(errors="replace")
