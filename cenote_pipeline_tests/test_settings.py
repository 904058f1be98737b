import pytest

from cenote_pipeline import ConfigurationError, Settings, chunk_text, token_count
from cenote_pipeline.settings import layered_settings
from cenote_pipeline_tests.sites import prose


def test_defaults_follow_the_chunk_size():
    assert (Settings().chunk_size, Settings().overlap_tokens, Settings().merge_below) == (
        400,
        60,
        80,
    )
    small = Settings(chunk_size=100)
    assert (small.overlap_tokens, small.merge_below) == (15, 20)


def test_the_environment_is_read_at_the_call(monkeypatch):
    text = prose("a", sections=1, sentences=25)
    assert max(map(token_count, chunk_text(text))) > 50
    monkeypatch.setenv("CENOTE_CHUNK_SIZE", "50")
    assert max(map(token_count, chunk_text(text))) <= 50


def test_a_stronger_layer_beats_a_weaker_one_and_the_environment(monkeypatch):
    for name in ("CHUNK_SIZE", "MIN_CHUNK_SIZE", "MERGE_BELOW"):
        monkeypatch.setenv(f"CENOTE_{name}", "30")
    layers = {"flag": {"chunk_size": 100}, "file": {"chunk_size": 200, "min_chunk_size": 2}}
    settings = layered_settings(layers)
    assert (settings.chunk_size, settings.min_chunk_size, settings.merge_below) == (100, 2, 30)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("chunk_size", 0),
        ("chunk_size", 1.5),
        ("chunk_size", True),
        ("chunk_overlap", -1),
        ("chunk_overlap", 400),
        ("chunk_overlap", "100%"),
        ("min_chunk_size", 400),
        ("dedup_scope", "world"),
        ("ocr_languages", "eng; ls"),
    ],
)
def test_a_bad_value_is_named_with_its_setting_and_its_origin(name, value, monkeypatch):
    with pytest.raises(ConfigurationError, match=name):
        Settings(**{name: value})
    monkeypatch.setenv(variable := f"CENOTE_{name.upper()}", str(value))
    with pytest.raises(ConfigurationError, match=f"{name} is '?{value}.*{variable}"):
        Settings()


def test_a_size_too_small_for_any_chunk_is_refused_for_a_run_and_loses_a_program_no_text():
    with pytest.raises(ConfigurationError, match=r"min_chunk_size is 5 .* is 2 \(from a flag"):
        layered_settings({"a flag": {"chunk_size": 2}})
    pieces = chunk_text("The tide is low at noon", settings=Settings(chunk_size=2))
    assert " ".join(pieces) == "The tide is low at noon"


def test_open_notebook_variables_apply_where_ours_are_unset(monkeypatch):
    monkeypatch.setenv("OPEN_NOTEBOOK_CHUNK_SIZE", "300")
    monkeypatch.setenv("OPEN_NOTEBOOK_CHUNK_OVERLAP", "20")
    monkeypatch.setenv("CENOTE_CHUNK_OVERLAP", "10")
    assert (Settings().chunk_size, Settings().overlap_tokens) == (300, 10)


@pytest.mark.parametrize(
    ("name", "value"), [("CHUNK_SIZE", "many"), ("CHUNK_OVERLAP", "900"), ("MIN_CHUNK_SIZE", "900")]
)
def test_a_malformed_open_notebook_variable_warns_and_gives_the_default(name, value, monkeypatch):
    defaults = Settings()
    monkeypatch.setenv(f"OPEN_NOTEBOOK_{name}", value)
    with pytest.warns(UserWarning, match=name):
        assert Settings() == defaults
