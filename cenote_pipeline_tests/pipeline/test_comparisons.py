import pytest

from cenote_pipeline import RefusedError
from cenote_pipeline_tests.sites import prose

GARBLED = "The t\ufffd\ufffde is l\ufffd\ufffd at the n\ufffd\ufffdthern berth. "


@pytest.mark.parametrize("is_first_run", [True, False])
def test_settings_that_reject_most_text_need_allow_deletes_once(site, is_first_run):
    site.write("a.md", prose("a", sections=12))
    site.write("b.md", "A document's only chunk is never too short.")
    if not is_first_run:
        site.run()
    before = site.store.versions()
    with pytest.raises(RefusedError, match=r"9\d% of the text would be rejected, mostly as too_sh"):
        site.run(min_chunk_size=390)
    assert site.store.versions() == before
    site.run(min_chunk_size=390, allow_deletes=True)
    site.write("c.md", "Another short note comes the next night.")
    assert site.run(min_chunk_size=390)["outcome"] == "published"


def test_unreadable_files_block_only_where_they_take_the_place_of_good_text(site):
    site.write("bad.txt", GARBLED * 9)
    assert site.run()["rejected"] > 0
    site.write("a.txt", prose("a"))
    site.run()
    site.write("worse.txt", GARBLED * 300)
    assert site.run()["outcome"] == "published"
    site.write("a.txt", GARBLED * 50 + "\n\n" + prose("left", 1))
    with pytest.raises(RefusedError, match="mostly as unreadable"):
        site.run()
