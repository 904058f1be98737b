import pytest

from cenote_pipeline_tests.readers.named import read
from cenote_pipeline_tests.readers.office.files import lines


def srt(*cues, step=2):
    return "".join(
        f"{n + 1}\n00:00:{n * step:02},000 --> 00:00:{n * step + 2:02},000\n{cue}\n\n"
        for n, cue in enumerate(cues)
    )


@pytest.mark.parametrize(
    ("cues", "paragraphs"),
    [
        (["<i>The ferry</i>", "{\\an8}leaves\nat 7 < 8."], ["The ferry leaves at 7 < 8."]),
        (["The ferry", "The ferry\nleaves", "leaves\nat seven."], ["The ferry leaves at seven."]),
        (["- Now?\n- Yes."], ["Now?", "Yes."]),
        (["Pilot: Hold", "Pilot: fast.", "Mate: Aye."], ["Pilot: Hold fast.", "Mate: Aye."]),
        (["Listen: it is late.", "Go."], ["Listen: it is late.", "Go."]),
        (["The year was", "1984"], ["The year was 1984"]),
        (["渡轮每天", "出发。"], ["渡轮每天出发。"]),
    ],
)
def test_cues_read_as_what_was_said(cues, paragraphs):
    assert lines(read("a.srt", srt(*cues))) == paragraphs


def test_a_pause_ends_a_paragraph_and_what_is_said_again_after_it_counts():
    assert lines(read("a.srt", srt("No.", "No.", step=5))) == ["No.", "No."]


def test_blank_lines_between_cues_may_be_missing():
    assert read("a.srt", srt("Hold", "fast.").replace("\n\n", "\n")).content == "Hold fast."


@pytest.mark.parametrize("name", ["a.vtt", "a.txt"])
def test_webvtt_keeps_its_speakers_and_none_of_its_notes_or_identifiers(name):
    text = (
        "WEBVTT\n\nSTYLE\n::cue { color: red }\n\nc1\n00:01.000 --> 00:02.000 align:start\n"
        "<v Pilot>Hold<00:01.500><c> fast</c></v>\n\nNOTE unsure\n\n"
        "c2\n00:02.000 --> 00:03.000\n<v Pilot>fore &amp; aft.</v><v.loud Mate>Aye.\n"
    )
    assert lines(read(name, text)) == ["Pilot: Hold fast fore & aft.", "Mate: Aye."]


def test_a_long_speech_names_its_speaker_again():
    cues = [f"<v Pilot>Buoy {n} marks the edge of the channel." for n in range(28)]
    paragraphs = lines(read("a.vtt", srt(*cues)))
    assert len(paragraphs) > 1
    assert all(paragraph.startswith("Pilot: ") for paragraph in paragraphs)


@pytest.mark.parametrize("start", ["", "WEBVTT\n\n"])
@pytest.mark.parametrize(
    "cue", ["THE BUSIEST\nREGION OF ALL.", "NOTE THE GATE.", "9:00 -> 9:30 daily."]
)
def test_words_inside_a_cue_are_speech_whatever_they_look_like(start, cue):
    assert read("a.srt", start + srt(cue)).content == cue.replace("\n", " ")
