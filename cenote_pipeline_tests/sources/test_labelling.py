import io

from reportlab.pdfgen.canvas import Canvas

from cenote_pipeline_tests.sites import prose


def by_path(site, column):
    return dict(site.chunks().select("source_path", column).rows())


def test_a_rule_beats_a_sidecar_and_an_earlier_rule_key_by_key(site):
    for path in ("a.md", "HR/b.md", "HR/Pay/c.md"):
        site.write(path, prose(path))
    site.write("HR/b.md.meta.yaml", "acl: []\ncategory: Memo")
    rules = [
        {"match": "HR/*", "acl": ["hr"], "department": "People"},
        {"match": ["Pay/", "c.*"], "acl": ["payroll"]},
    ]
    site.configure(rules=rules)
    site.run()
    assert by_path(site, "acl") == {"a.md": [], "HR/b.md": ["hr"], "HR/Pay/c.md": ["payroll"]}
    assert by_path(site, "department")["HR/Pay/c.md"] == "People"
    assert by_path(site, "category")["HR/b.md"] == "Memo"


def test_require_acl_takes_an_open_document_down_until_it_has_a_list(site):
    for path in ("open.md", "hr/closed.md"):
        site.write(path, prose(path))
    site.write("hr/_meta.yaml", "acl: [hr]")
    site.run()
    site.configure(require_acl=True)
    site.run()
    document = site.document("open.md")
    assert (document["status"], document["error_code"]) == ("failed", "no_acl")
    assert by_path(site, "acl") == {"hr/closed.md": ["hr"]}
    site.write("_meta.yaml", "acl: [staff]")
    site.run()
    assert by_path(site, "acl") == {"open.md": ["staff"], "hr/closed.md": ["hr"]}


def test_each_source_cites_by_its_own_template_and_a_pdf_by_page(site):
    canvas = Canvas(pdf := io.BytesIO())
    for page in "ab":
        for line, sentence in enumerate(prose(page, 1, 12).split("\n")[-1].split(". ")):
            canvas.drawString(50, 700 - 14 * line, sentence + ".")
        canvas.showPage()
    canvas.save()
    site.write("drive/Q&A #1/manual.pdf", pdf.getvalue())
    site.write("drive/own.md", prose("own"))
    site.write("drive/own.md.meta.yaml", "url: https://example.com/own")
    site.write("wiki/x/Café.md", prose("wiki"))
    drive = {"path": "raw/acme/drive", "url": "https://files.example.com/{path}"}
    site.configure(sources={"drive": drive, "wiki": "raw/acme/wiki"}, url="https://wiki/{name}")
    site.run(chunk_size=100)
    assert set(site.chunks()["url"]) == {
        "https://files.example.com/Q%26A%20%231/manual.pdf#page=1",
        "https://files.example.com/Q%26A%20%231/manual.pdf#page=2",
        "https://example.com/own",
        *(f"https://wiki/Caf%C3%A9.md#part-{number}-of-wiki" for number in (1, 2, 3)),
    }


def test_the_preferred_copy_of_a_duplicate_stays(site):
    for folder in ("Archive", "Drafts", "Policies"):
        site.write(f"{folder}/leave.md", prose("leave"))
    site.run()
    assert set(site.chunks()["source_path"]) == {"Archive/leave.md"}
    site.configure(prefer=["Policies/", "Drafts/"])
    assert site.run()["needs_embedding"] == 0
    assert set(site.chunks()["source_path"]) == {"Policies/leave.md"}
    (site.source / "Policies/leave.md").unlink()
    site.run()
    assert set(site.chunks()["source_path"]) == {"Drafts/leave.md"}
