import pytest

from cenote_pipeline import ConfigurationError
from cenote_pipeline.project.config_file import read_config


def read(tmp_path, text, encoding="utf-8"):
    (file := tmp_path / "cenote.yaml").write_bytes(text.encode(encoding))
    return read_config(file)


def entry(*lines):
    """A file whose line 3 is the first of these."""
    return "organizations:\n  acme:\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("text", "line", "suggestion"),
    [
        ("organisations:\n  acme:\n", 1, "Did you mean 'organizations'?"),
        ("- acme\n", 1, "key: value"),
        ("organizations:\n  ../up: {}\n", 2, "Start with a letter"),
        ("organizations:\n\tacme:\n", 2, "Indent with spaces"),
        ("organizations:\n  acme:\n  acme:\n", 3, "Keep one"),
        ("organizations:\n  acme: &a\n    <<: *a\n", 2, "Name another"),
        (entry("excludes: [a]"), 3, "Did you mean 'exclude'?"),
        (entry("zzz: 1"), 3, "Use one of: sources"),
        (entry("chunk_size: 300"), 3, "under settings"),
        (entry("settings:", "  chunk-size: 3"), 4, "Did you mean 'chunk_size'?"),
        (entry("settings:", "  chunk_size: big"), 4, "a whole number"),
        (entry("settings:", "  chunk_size:"), 4, "has no value"),
        (entry("sources: /mnt/a"), 3, "drive: /mnt/drive"),
        (entry("sources: [/mnt/a]"), 3, "drive: /mnt/drive"),
        (entry("sources:", "  a/b: /mnt/a"), 4, "Start with a letter"),
        (entry("sources:", "  a:", "    url: https://x/{path}"), 5, "Add `path:"),
        (entry("sources:", "  a: s3://"), 4, "s3://bucket/prefix"),
        (entry("sources:", "  a: {path: x, storage_options: {anon: true}}"), 4, "Leave them out"),
        (entry("url: https://x/{file}"), 3, "{path} and {name}"),
        (entry("exclude:", "  - *.tmp"), 4, "quotes"),
        (entry("exclude:", "  - a/", "  - !keep.md"), 5, "quotes"),
        (entry("exclude:", "  - !Old files/"), 4, "quotes"),
        (entry("exclude:", "  - #recycle"), 4, "quotes"),
        (entry("exclude:", r"  - HR\Old"), 4, "with /"),
        (entry("exclude:", "  - ./HR"), 4, "without ./"),
        (entry("exclude: Archive/, Drafts/"), 3, "[one, other]"),
        (entry("exclude:", "  -Archive/", "  -Drafts/"), 4, "a space after"),
        (entry("rules:", "  - acl: [hr]"), 4, "match: HR/"),
        (entry("rules:", "  - match: HR/"), 4, "Add one of: acl"),
        (entry("rules:", "  - match: HR/", "    acls: [hr]"), 5, "Did you mean 'acl'?"),
        (entry("rules:", "  - match: HR/", "    acl:"), 5, "acl: []"),
        (entry("rules:", "  - match: HR/", "    url: https://x/{path}"), 5, "url of a source"),
        (entry("require_acl: maybe"), 3, "true or false"),
        (entry("plugins:", "  steps: [redact]"), 4, "module:name"),
        (entry("plugins:", "  steps: [redact.py]"), 4, "module:name"),
        (entry("plugins:", "  step: [a:b]"), 4, "Did you mean 'steps'?"),
    ],
)
def test_each_error_has_its_line_and_a_suggestion(tmp_path, text, line, suggestion):
    with pytest.raises(ConfigurationError) as error:
        read(tmp_path, text)
    assert f"cenote.yaml, line {line}" in str(error.value)
    assert suggestion in str(error.value)


@pytest.mark.parametrize(
    "source",
    [
        "s3://AKIA:hunter2@bucket/docs",
        "s3://AKIA:hunter2/more+@bucket/docs",
        "https://host/docs?signature=hunter2",
        "{path: s3://bucket, storage_options: {secret: hunter2}}",
        "{path: s3://bucket, storage_options: {client_kwargs: {aws_session_token: hunter2}}}",
    ],
)
def test_a_secret_is_refused_and_not_repeated(tmp_path, source):
    with pytest.raises(ConfigurationError, match=r"line 4.*environment variable") as error:
        read(tmp_path, entry("sources:", f"  a: {source}"))
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "organizations:\n"])
def test_an_empty_file_configures_nothing(tmp_path, text):
    assert read(tmp_path, text) == {}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_read(tmp_path, encoding):
    text = entry("exclude: [Entwürfe/, Verträge für Büros/]").replace("\n", "\r\n")
    assert read(tmp_path, text, encoding)["acme"].exclude == ("Entwürfe/", "Verträge für Büros/")


def test_paths_start_at_the_folder_of_the_file(tmp_path):
    text = entry("sources:", "  a: docs/../a", f"  b: {tmp_path.as_uri()}/b%20c", "  c: s3://b/p/")
    locations = [source.location for source in read(tmp_path, text)["acme"].sources]
    assert locations == [str(tmp_path / "a"), str(tmp_path / "b c"), "s3://b/p"]


def test_organizations_share_lines_through_an_anchor(tmp_path):
    text = """
organizations:
  007: &usual
    require_acl: yes
    exclude: Archive/
  no:
    <<: *usual
    exclude: Old/
"""
    found = {name: (o.require_acl, o.exclude) for name, o in read(tmp_path, text).items()}
    assert found == {"007": (True, ("Archive/",)), "no": (True, ("Old/",))}


def test_the_name_of_a_way_to_sign_in_is_no_secret(tmp_path):
    found = read(tmp_path, entry("sources: {a: {path: gs://b, storage_options: {token: anon}}}"))
    assert found["acme"].sources[0].options == {"token": "anon"}
