import polars as pl
import pytest

from cenote_pipeline.pipeline.access.rules import AccessRules
from cenote_pipeline.project.model import Organization, Rule, Source


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        *((text, True) for text in ("*", "drive/", "Gehe\u0301/", "[FGHIJKL]eh?/", "box.zip")),
        *((text, False) for text in ("Geh/", "drive/pay.md", "*.pdf")),
    ],
)
def test_a_pattern_is_unmatched_only_if_no_document_matches_it(pattern, matches):
    rule = Rule((pattern,), {"acl": ["hr"]})
    organization = Organization("acme", sources=(Source("/mnt", "drive"),), rules=(rule,))
    entry = {"source": "drive", "source_path": "drive/Gehé/box.zip!/pay.md", "status": "ready"}
    assert bool(AccessRules(organization).unmatched(pl.DataFrame([entry]))) != matches
