"""Reads bytes or text as a file of some name would be read."""

import pytest

from cenote_pipeline import ReadError, Settings
from cenote_pipeline.readers import claimed_type, extract


def read(name, content, **settings):
    data = content.encode() if isinstance(content, str) else content
    return extract(data, claimed_type(name), Settings(**settings))


def error_code(name, content, **settings):
    with pytest.raises(ReadError) as raised:
        read(name, content, **settings)
    return raised.value.code
