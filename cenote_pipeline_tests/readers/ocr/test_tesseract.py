import os

import pytest

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.ocr import ocr_fingerprint
from cenote_pipeline.readers.ocr.tesseract import (
    SECONDS_PER_PAGE,
    require_tesseract,
    run_tesseract,
)
from cenote_pipeline.settings import Settings
from cenote_pipeline_tests.readers.pdf.printing import needs_tesseract


def advice(**settings):
    with pytest.raises(ReadError) as caught:
        require_tesseract(Settings(**settings))
    assert caught.value.code == "ocr_unavailable"
    return caught.value.cause


def test_without_tesseract_the_error_has_the_lines_that_install_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    cause = advice(ocr_languages="eng+chi_sim")
    assert "`sudo apt-get install tesseract-ocr tesseract-ocr-chi-sim`" in cause
    assert "`brew install tesseract tesseract-lang`" in cause
    assert ocr_fingerprint(Settings()) == ""


def test_a_script_is_not_taken_for_a_language(monkeypatch):
    monkeypatch.setenv("PATH", "")
    cause = advice(ocr_languages="script/Latin")
    assert "install tesseract-ocr 'tesseract-ocr-script-*'`" in cause and "leaves script/" in cause


@needs_tesseract
def test_a_missing_language_is_named_with_its_package():
    cause = advice(ocr_languages="eng+xyz")
    assert "`sudo apt-get install tesseract-ocr-xyz`" in cause
    assert "`brew install tesseract-lang`" in cause


@needs_tesseract
def test_the_fingerprint_has_only_the_wanted_languages_that_are_there():
    version, languages = ocr_fingerprint(Settings(ocr_languages="xyz+eng")).split()
    assert version.lstrip("v")[0].isdigit()
    assert languages == "eng"


@pytest.mark.skipif(os.name != "posix", reason="limits on CPU time need a POSIX system")
def test_tesseract_gets_one_thread_and_a_limit_that_outlasts_its_worker(tmp_path, monkeypatch):
    (program := tmp_path / "tesseract").write_text('#!/bin/sh\necho "$OMP_THREAD_LIMIT"; ulimit -t')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert run_tesseract(b"").stdout.split() == [b"1", b"%d" % SECONDS_PER_PAGE]
