import polars as pl
import pytest

from cenote_pipeline.lake.checksums import seal_holds, sealed_json, sealed_parquet

LOOKALIKE = "cenote-xxh3:" + "0" * 16


@pytest.mark.parametrize(
    "data",
    [sealed_json({"name": LOOKALIKE}), sealed_parquet(pl.DataFrame({"name": [LOOKALIKE]}))],
    ids=["json", "parquet"],
)
def test_a_seal_holds_for_no_other_bytes(data):
    assert seal_holds(data)
    for at in range(len(data)):
        assert not seal_holds(data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :])
        assert not seal_holds(data[:at])
