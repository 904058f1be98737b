from datetime import UTC, datetime

import pytest

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.text.parsing import parse_text
from cenote_pipeline.settings import Settings

MENU = '<a href="/">Home</a> <a href="/jobs">Jobs</a>'


def parse(text, **options):
    return parse_text(text, "html", settings=Settings(**options))


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<p><b>W</b>hist<wbr>ling, <i>he</i>\n  <a href=x>left</a>.</p>", "Whistling, he left."),
        (
            "before<div>inside</div>after<br>next<br><br>last",
            "before\n\ninside\n\nafter\nnext\n\nlast",
        ),
        ("<p>a &lt; b&nbsp;&amp; c<!-- note --></p>", "a < b & c"),
        ("<style>p{}</style><script>x()</script><template>t</template>Text", "Text"),
        ('<head><script src="a.js"/><title/></head><p>XHTML</p>', "XHTML"),
        ("<p>H<sub>2</sub>O, 1<sup>st</sup>, 10<sup>-3</sup></p>", "H2O, 1st, 10^-3"),
        ("<p><del>9</del> 8</p>", "~~9~~ 8"),
        ("<p>She said <q>go</q>.</p>", "She said “go”."),
        ("Ports<search>Find one</search>Oban", "Ports\n\nFind one\n\nOban"),
        ('<img alt="A red buoy" src=a><img alt="b.png" src=b>', "A red buoy"),
        (
            "<dl><dt>Ebb<dt>Fall<dd><p>Going out.<p>Twice.<dt>Neap</dl>",
            "Ebb; Fall: Going out.\n\nTwice.\n\nNeap",
        ),
        ("<button>Yes</button><button>No</button>", "Yes No"),
        ("<svg><title>Icon</title><style>a{}</style><text>Pier 4</text></svg>", "Pier 4"),
        ("<font size=2>word " * 500, "word " * 499 + "word"),
    ],
)
def test_text_reads_as_in_a_browser(source, text):
    assert parse(source).content == text


def test_code_keeps_its_whitespace():
    source = '<pre><code class="language-py"><span>if</span> a:\n\tb  &lt; 1<br>  c</code></pre>'
    assert parse(source).content == "```py\nif a:\n\tb  < 1\n  c\n```"
    assert parse("<pre><div>a</div><div> b</div></pre>").content == "```\na\n b\n```"


def test_lists_have_the_markers_that_a_browser_draws():
    source = (
        "<ol start=3><li>a<ul><li><p>b<p>c</ul><li value=9>d</ol>"
        "<ol type=I reversed><li>e<li>f</ol><ol type=a start=27><li>g</ol>"
    )
    expected = ["3. a", "  - b", "    c", "9. d", "II. e", "I. f", "aa. g"]
    assert parse(source).content.split("\n") == expected


def test_headings_lose_permalinks_and_a_note_does_not_head_what_follows():
    document = parse(
        '<h2>Fares<a class="headerlink" href="#f">¶</a></h2>'
        '<div class="note"><h3>Note</h3><p>Cash only.</p></div><p>Four pounds.</p>'
    )
    assert document.content == "Fares\n\nNote\n\nCash only.\n\nFour pounds."
    assert [block.level for block in document.blocks] == [2, 0, 0, 0]


@pytest.mark.parametrize(
    "furniture",
    [
        f"<nav>{MENU}</nav>",
        f'<div role="navigation">{MENU}</div>',
        f'<ul class="main-menu"><li>{MENU}</ul>',
        f"<header>{MENU}</header>",
        f"<aside>{MENU}</aside>",
        f"<ul><li>{MENU}</ul>",
        "<footer>Home Jobs</footer>",
        '<div id="cookie-banner">Home Jobs</div>',
    ],
)
def test_navigation_is_left_out_and_recorded(furniture):
    document = parse(f"{furniture}<h1>Fares</h1><p>Four pounds.</p>")
    assert document.content == "Fares\n\nFour pounds."
    assert [(r.text, r.reason) for r in document.removed] == [("Home Jobs", "boilerplate")]


@pytest.mark.parametrize(
    "source",
    [
        "<article><header><p>Fish soup</p></header></article>",
        "<article><footer>Fish soup</footer></article>",
        "<header><h1>Fish soup</h1></header><main>x</main>",
        "<aside>Fish soup</aside>",
        "<h1>CacheKeys</h1><ul><li><a href=a>Fish soup</a><li><a href=b>Bread</a></ul>",
        '<div class="menu">Fish soup</div>',
        '<div class="has-sidebar"><p>Fish soup, <a href="/">more</a></p></div>',
        '<div role="tabpanel" hidden>Fish soup</div>',
        '<p style="border: none">Fish soup</p>',
        "<form><p>Fish soup</p></form>",
        f"<nav>{MENU}<h1>Today</h1><p>Fish soup with bread</p>",
    ],
)
def test_content_that_only_resembles_navigation_stays(source):
    assert "Fish soup" in parse(source).content


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        (
            "<caption>Rota</caption><tr><th>Boat<th>Day<tr><td rowspan=2>Tern<td>Mon<tr><td>Tue",
            ["Rota", "", "Boat: Tern | Day: Mon", "Boat: Tern | Day: Tue"],
        ),
        (
            "<tr><th rowspan=2>Boat<th colspan=2>Fare<tr><th>Day<th>Night<tr><th>Tern<td>4<td>6",
            ["Boat: Tern | Fare / Day: 4 | Fare / Night: 6"],
        ),
        (
            "<thead><tr><td>Boat<td>Fare<tfoot><tr><td>All<td>4<tbody><tr><td>Tern<td>4",
            ["Boat: Tern | Fare: 4", "Boat: All | Fare: 4"],
        ),
        (
            "<tr><th>Boat<th>Day<tr><th colspan=2>North<tr><td>Tern<td>Mon",
            ["North", "Boat: Tern | Day: Mon"],
        ),
        ("<tr><td><th>May<tr><th>Tern<td>4", ["Tern | May: 4"]),
        ("<tr><td><b>Boat</b><td><b>Day</b><tr><td>Tern<td>Mon", ["Boat: Tern | Day: Mon"]),
        ("<tr><th>Boat<td>Tern<tr><th>Day:<td>Mon", ["Boat: Tern", "Day: Mon"]),
        ("<tr><td>Tern<td>Mon<tr><td>Auk<td>Tue", ["Tern | Mon", "Auk | Tue"]),
        ("<tr><th>Boat<th>Day", ["Boat | Day"]),
        ("<tr><th>A<th>B<tr><td colspan=x><p>1<p>2<td><pre>c</pre>", ["A: 1 2 | B: c"]),
    ],
)
def test_tables_keep_their_columns(rows, lines):
    assert parse(f"<table>{rows}</table>").content.split("\n") == lines


def test_a_table_that_lays_out_the_page_is_read_as_blocks():
    document = parse(
        "<table><tr><td>Left<td><h1>Fares</h1>"
        "<table><tr><th>Boat<th>Fare<tr><td>Tern<td>4</table></table>"
    )
    assert [block.kind for block in document.blocks] == ["paragraph", "heading", "table_row"]


def test_title_author_and_dates_come_from_the_head():
    document = parse(
        '<title> Fares &amp;\n times </title><meta name="Author" content="Ann">'
        '<meta property="article:published_time" content="2024-03-05T10:00:00Z">'
        '<meta http-equiv="last-modified" content="Thu, 07 Mar 2024 09:00:00 GMT"><p>x'
    )
    assert (document.title, document.author, document.content) == ("Fares & times", "Ann", "x")
    assert document.created == datetime(2024, 3, 5, 10, tzinfo=UTC)
    assert document.modified.date().isoformat() == "2024-03-07"


@pytest.mark.parametrize("depth", [21, 100_000])
def test_nesting_past_the_limit_names_the_setting(depth):
    assert parse("<div>" * 20 + "deep", max_depth=20).content == "deep"
    with pytest.raises(ReadError, match="max_depth") as raised:
        parse("<div>" * depth + "deep", max_depth=20)
    assert raised.value.code == "max_depth"


def test_a_raised_limit_lets_a_deep_page_through():
    assert parse("<div>" * 1500 + "deep", max_depth=2000).content == "deep"


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>", "1/(x^2)"),
        ("<input type=checkbox checked>Paid<input value=Ann>", "☒ Paid Ann"),
        ("Port<input type=password value=x><select><option>A<option selected>B", "Port B"),
        ('<span style="display:block">One</span>Two', "One Two"),
        ("<x-card>One</x-card><x-card>Two</x-card>", "One Two"),
        ("<a href=a>One</a><a href=b>Two</a>", "One Two"),
        ("<p><![CDATA[a < b]]></p><script>//<![CDATA[\nx()//]]></script>", "a < b"),
        ("<noscript><p>All there is.</p></noscript>", "All there is."),
        ("<table><tr><td class=gutter><pre>1</pre><td><pre>x</pre></table>", "```\nx\n```"),
        ("<table><tr><td>Item<td>Price<tr><td>Rope<td>4</table>", "Item: Rope | Price: 4"),
        ("<table><tr><th>Name<td>Ann<th>Age<td>3</table>", "Name: Ann | Age: 3"),
        ("<div id=related-work><h2>Related work</h2><a href=a>Tides</a>", "Related work\n\nTides"),
    ],
)
def test_the_text_is_what_a_browser_shows(source, text):
    assert parse(source).content == text


def test_bare_rows_of_links_at_the_edges_of_a_page_are_menus():
    bar = f'<div>{MENU} | <a href="/map">Map</a></div>'
    document = parse(f"<div>{bar}<p>Before.</p>{bar}<p>After.</p>{bar}</div>")
    assert document.content == "Before.\n\nHome Jobs | Map\n\nAfter."
    assert len(document.removed) == 2


def test_a_role_makes_a_heading():
    (block,) = parse("<div role=heading aria-level=3>Fares</div>").blocks
    assert (block.kind, block.level) == ("heading", 3)


@pytest.mark.parametrize(("title", "levels"), [("MOOR", [1, 2, 2]), ("Manual", [2, 2, 2])])
def test_the_heading_that_is_the_pages_title_heads_the_sections_of_its_level(title, levels):
    page = parse(f"<title>{title}</title><h2>MOOR</h2><h2>Synopsis</h2><h2>Notes</h2><p>Text")
    assert [block.level for block in page.blocks if block.kind == "heading"] == levels


def test_a_cell_spans_no_further_than_its_group_of_rows():
    page = (
        "<table><thead><tr><th rowspan=2>Port<th>Fee</thead>"
        "<tbody><tr><td rowspan=0>Oban<td>4<tr><td>5</tbody><tbody><tr><td>Wick<td>6</table>"
    )
    assert parse(page).content.splitlines() == [
        "Port: Oban | Fee: 4",
        "Port: Oban | Fee: 5",
        "Port: Wick | Fee: 6",
    ]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("", "<td hidden>"),
        ("", '<td style="display: none">'),
        ("<th hidden>", "<td hidden>"),
        ("<th>", '<td style="visibility: hidden">'),
    ],
)
def test_a_hidden_cell_leaves_the_others_under_their_names(name, cell):
    document = parse(f"<table><tr>{name}<th>Port<th>Fee<tr>{cell}17<td>Oban<td>4</table>")
    assert document.content == "Port: Oban | Fee: 4"
    assert [removal.text for removal in document.removed] == ["Hidden text: 1 word"]


def test_an_editors_flat_lists_keep_their_depth_and_markers():
    css = (
        '.lst-kix_a-0>li:before{content:"" counter(x,decimal) ". "}'
        '.lst-kix_a-1>li:before{content:"" counter(x,decimal) "." counter(y,lower-latin) ") "}'
    )
    source = (
        f"<style>{css}</style><ol class=lst-kix_a-0 start=2><li>Moor</ol>"
        "<ol class=lst-kix_a-1><li>Bow<li>Stern</ol><ul><li class=ql-indent-2>Knot</ul>"
        '<ol style="list-style-type: upper-roman"><li>Log</ol>'
    )
    expected = ["2. Moor", "  2.a) Bow", "  2.b) Stern", "    - Knot", "I. Log"]
    assert parse(source).content.split("\n") == expected


ARTICLE = "<p>The ferry leaves the north quay at seven each morning.</p>" * 9


def site(extra, title="Ferry"):
    head = '<script>{"@type": "Product"}</script>'
    return parse(f"{head}<h1>{title}</h1>{ARTICLE}{extra}")


@pytest.mark.parametrize(
    "extra",
    [
        f'<div id="siteConsent"><p>Wren</p>{ARTICLE * 3}<button>Accept</button></div>',
        '<div role="dialog"><p>Wren</p></div>',
        '<section class="product-reviews"><p>Wren</p></section>',
        '<div class="newsletter"><p>Wren</p><input></div>',
        "<form><p>Wren</p><input type=email></form>",
        "<div><button>Ask Wren</button></div>",
        '<a href="/a"><img alt="Wren on the quay at dawn"></a>',
    ],
)
def test_what_a_site_sets_around_its_text_is_left_out_and_recorded(extra):
    document = site(extra)
    assert "Wren" not in document.content
    assert document.content.count("north quay") == 9
    assert any("Wren" in removal.text for removal in document.removed)


@pytest.mark.parametrize(
    "extra",
    [
        '<div class="consent"><p>Wren signs the form.</p></div>',
        '<div id="related-work"><h2>Related work</h2><p>Wren wrote <a href=a>this</a>.</p></div>',
        "<p>Press <button>Wren</button> twice.</p>",
        '<img alt="Wren on the quay at dawn">',
        "<h3>Who steers?</h3><div hidden>Wren</div>",
        "<main><div><ul><li><a href=a>Wren</a><li><a href=b>Tern</a></ul></div></main>",
    ],
)
def test_a_sites_own_text_stays(extra):
    assert "Wren" in site(extra).content


def test_a_page_about_cookies_keeps_them():
    extra = '<div class="cookies"><p>Wren <button>bakes</button></p></div>'
    assert "Wren" in site(extra, "Cookies").content


def test_a_page_that_its_script_reveals_is_read():
    body = f'<p>Loading</p><div style="visibility: hidden">{ARTICLE}</div>'
    assert parse(f"{body}<script></script>").content.count("north quay") == 9
    assert parse(body).content == "Loading"


def test_an_aside_with_nothing_to_click_is_the_authors_own():
    page = f"<script></script><h1>Winch</h1><p>{'Oil it well. ' * 30}</p><aside>Unplug it.</aside>"
    assert parse(page).content.endswith("Unplug it.")
