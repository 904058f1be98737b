"""HTML and Markdown read as a browser shows them."""

import pytest

from cenote_pipeline.readers.text.parsing import parse_text


def page(css, body):
    return parse_text(f"<style>{css}</style><h1>Fares</h1>{body}", "html")


def shown(css, body):
    return page(css, body).content.removeprefix("Fares").strip()


@pytest.mark.parametrize(
    "css",
    [
        ".old { display: none }",
        "/* a { */ p.old, q { color: red; VISIBILITY: hidden !important }",
        "@import 'x.css'; @media screen { body > .old { display: none } }",
        "p { display: block } .old { display: none } :unknown(a) { display: none }",
        ".old { color: #ffffff }",
    ],
)
def test_what_the_style_sheet_hides_is_left_out_and_recorded(css):
    document = page(css, "<p class=old>Two pounds.</p><p>Four pounds.</p>")
    assert document.content == "Fares\n\nFour pounds."
    assert [removal.text for removal in document.removed] == ["Hidden text: 2 words"]


@pytest.mark.parametrize(
    "css",
    [
        "@media print { .old { display: none } }",
        "@media (max-width: 600px) { .old { display: none } }",
        ".old { display: none } @media (min-width: 600px) { .old { display: block } }",
        ".old { display: none } .open .old { display: block }",
        ".old { display: none } p.old { display: block }",
        "p { display: none } .old { display: block }",
        ".old::before { display: none } .other { display: none }",
        "body { display: none }",
        ".old { color: white } body { background: navy }",
    ],
)
def test_what_some_visitor_sees_stays(css):
    assert shown(css, "<p class=old>Two pounds.</p>") == "Two pounds."


def test_an_elements_own_style_beats_the_sheet():
    assert shown(".old { display: none }", '<p class=old style="display: block">Two.') == "Two."


def test_struck_and_raised_text_are_marked_whatever_styles_them():
    css = ".a { text-decoration: underline line-through } .b { vertical-align: super }"
    body = "<p>Pay <span class=a>two <i class=a>old</i></span> <s class=a>x</s>"
    body += " 10<span class=b>4</span>"
    assert shown(css, body) == "Pay ~~two~~ ~~old~~ ~~x~~ 10^4"


def test_a_header_that_is_bold_by_its_class_names_the_columns():
    body = "<table><tr><td class=h>Boat<td class=h>Day<tr><td>Tern<td>Mon</table>"
    assert shown(".h { font-weight: 700 }", body) == "Boat: Tern | Day: Mon"


@pytest.mark.parametrize(
    "items",
    [
        '<li><div class="checkbox checkbox-on"></div>Tar<li><div class="checkbox-off"></div>Oak',
        "<li class=checked>Tar<li>Oak",
        "<li data-checked=true><p>Tar</p><li data-checked=false><p>Oak</p>",
        "<li data-list=checked>Tar<li data-list=unchecked>Oak",
        "<li data-checked=true><input type=checkbox checked>Tar<li><input type=checkbox>Oak",
    ],
)
def test_tasks_keep_their_state(items):
    kind = "inline-task-list" if "class=checked" in items else "tasks"
    assert shown("", f"<ul class={kind}>{items}</ul>") == "- ☒ Tar\n- ☐ Oak"


def test_tex_for_mathjax_stands_once_in_its_sentence():
    body = '<p>So <span class=MathJax>x2</span><script type="math/tex">x^2 < 4</script> holds.'
    assert shown("", body) == "So $x^2 < 4$ holds."


def test_confluences_storage_format_reads_as_its_page():
    body = (
        '<p>See <ac:link><ri:page ri:content-title="Tides" /></ac:link> by '
        '<time datetime="2031-05-01" />'
        ' at noon.</p><ac:structured-macro ac:name="code"><ac:parameter ac:name="a" />'
        '<ac:parameter ac:name="theme">Dusk</ac:parameter><ac:plain-text-body><![CDATA[a < b]]>'
        "</ac:plain-text-body></ac:structured-macro><ac:task-list><ac:task><ac:task-id>7</ac:task-id>"
        "<ac:task-status>complete</ac:task-status><ac:task-body>Tar</ac:task-body></ac:task>"
        "</ac:task-list>"
    )
    assert shown("", body) == "See Tides by 2031-05-01 at noon.\n\n```\na < b\n```\n\n- ☒ Tar"


@pytest.mark.parametrize(
    "tex",
    [
        r"$a^* = \{b_1 \mid c^*\}$",
        "$$\nx = a \\\\\n- b\n=\n1. c\n$$",
        "\\[\nx_1 * y_1 * z\n\\]",
        r"\(\alpha_1 * \beta_1 * 2\)",
        "\\begin{align}\na &amp; b \\\\\n+ c\n\\end{align}",
    ],
)
def test_tex_in_markdown_stays_as_typed(tex):
    document = parse_text(f"# Sums\n\n{tex}\n", "markdown")
    assert [block.kind for block in document.blocks] == ["heading", "paragraph"]
    assert document.content.split()[1:] == tex.split()


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("From $5 for *one* to $7, or $x^2$.", "From $5 for one to $7, or $x^2$."),
        ("Type `$a^*$` or `[a]({{ b }})`.", "Type $a^*$ or [a]({{ b }})."),
        ("```\n$$\n- a\n$$\n```", "```\n$$\n- a\n$$\n```"),
        (
            r"A file \(\.model\) of 2^31, at $\{A\}:$\{B\}.",
            "A file (.model) of 2^31, at ${A}:${B}.",
        ),
        ("    $a^*$", "```\n$a^*$\n```"),
        ("<div>\n$a^*$\n</div>", "$a^*$"),
        ('See [tides]({% link "a b.md" %}) or [fares]({{ site.url }}/x/).', "See tides or fares."),
    ],
)
def test_prices_and_code_are_no_formulas_and_templated_links_are_their_words(source, text):
    assert parse_text(source, "markdown").content == text


def test_a_numbered_heading_needs_no_space_after_its_marks():
    document = parse_text("##5.0 Fares\n\n##1 in the charts", "markdown")
    assert [block.kind for block in document.blocks] == ["heading", "paragraph"]
