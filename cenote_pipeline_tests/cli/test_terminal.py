import pytest

from cenote_pipeline.cli.terminal import say, show


@pytest.mark.parametrize("line_break", "\n\r\x0b\x85\u2028\u2029")
def test_a_line_break_in_a_name_makes_no_line_of_its_own(capsys, line_break):
    name = f"x{line_break}acme: version 9 published.pdf"
    for write in (show, say):
        write(f"\nFailed: {name}", "Next")
    for text in capsys.readouterr():
        assert text.splitlines() == ["", f"Failed: {ascii(name)[1:-1]}", "Next"]
