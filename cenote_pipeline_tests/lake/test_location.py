from pathlib import Path

import pytest

from cenote_pipeline import ConfigurationError, Lake
from cenote_pipeline.lake.location import locate_lake
from cenote_pipeline.project.discovery import Project


def test_a_lake_is_a_folder_or_a_prefix_in_a_bucket(tmp_path):
    assert locate_lake("S3://bucket/a b/lake/") == "s3://bucket/a b/lake"
    assert locate_lake("s3://bucket") == "s3://bucket"
    assert locate_lake(tmp_path.as_uri()) == locate_lake(tmp_path) == tmp_path.resolve()


@pytest.mark.parametrize("url", ["gs://bucket/lake", "https://host/lake", Path("az://box/lake")])
def test_another_scheme_is_refused(url):
    with pytest.raises(ConfigurationError, match="Name a folder, or s3://"):
        Lake(url)


@pytest.mark.parametrize(
    "url",
    ["s3://", "s3://key:SECRET@b/l", "s3://b/l?SECRET", "s3://b//l", "s3://b/../l", Path("s3://b")],
)
def test_a_malformed_url_is_refused_and_not_repeated(url):
    with pytest.raises(ConfigurationError, match="as s3://bucket/prefix") as raised:
        Lake(url)
    assert "SECRET" not in str(raised.value)


def test_a_source_inside_a_lake_in_a_bucket_is_refused():
    assert Project.locate("s3://b/lake", folder="s3://b/lakeside").organization("default")
    with pytest.raises(ConfigurationError, match="lies inside the lake"):
        Project.locate("s3://b/lake", folder="s3://b/lake/chunks").organization("default")
