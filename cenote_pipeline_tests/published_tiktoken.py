"""tiktoken as it is published, with our copy of the vocabulary in the place of the download."""

from functools import cache
from unittest.mock import patch

import tiktoken
from tiktoken_ext import openai_public

from cenote_pipeline.chunking import tokens


@cache
def published_tiktoken(name):
    def load(url, expected_hash):
        assert expected_hash == tokens._BUILT_IN[name].sha256
        return tokens._tiktoken(name)._mergeable_ranks

    with patch.object(openai_public, "load_tiktoken_bpe", load):
        return tiktoken.Encoding(**getattr(openai_public, name)())
