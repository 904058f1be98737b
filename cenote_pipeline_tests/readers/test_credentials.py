"""All keys and passwords here are invented, and put together so that no scanner reports them."""

import base64
import json
import random
from dataclasses import asdict
from textwrap import fill

import pytest

from cenote_pipeline import Document, Settings
from cenote_pipeline.readers import extract
from cenote_pipeline.readers.formats import Reader
from cenote_pipeline_tests.readers.containers.files import message
from cenote_pipeline_tests.readers.named import error_code, read
from cenote_pipeline_tests.readers.pdf.printing import printed

NOISE = base64.b64encode(random.Random(1).randbytes(400)).decode()
LETTERS = NOISE.replace("+", "a").replace("/", "b")
PEM = "-----BEGIN {0} KEY-----\n{1}\n-----END {0} KEY-----".format("PRIVATE", fill(NOISE, 64))
KEY_ID, WORD = "AKIA" + "QWERTZUIOPASDFGH", "Tidewater58Lantern"
BEFORE, AFTER = (
    "The gate of the north quay opens with this key.",
    "Ask the pilot if it fails to open.",
)

STORES = {
    "export.csv": "name,url,username,password\nbank,https://bank.example/,ada,sunshine",
    "vault.csv": f"Account,Login Name,Password,Comments\nbank,ada,{WORD},\nshop,bo,{WORD}2,",
    "keys.csv": f"Access key ID,Secret access key\n{KEY_ID},{NOISE[:40]}",
    "credentials": f"[default]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {NOISE[:40]}",
    "account.json": json.dumps({"type": "service_account", "private_key": PEM}, indent=1),
    "client.json": json.dumps({"web": {"client_id": "7", "client_secret": WORD}}),
    "docker.json": json.dumps({"auths": {"hub.example": {"auth": LETTERS[:32]}}}),
    "secret.yaml": "apiVersion: v1\nkind: Secret\ndata:\n  pin: c3Vuc2hpbmU=",
    "env.live": f"# These are the settings of the live site.\nDB_HOST=db\nDB_PASSWORD={WORD}",
    "wg0.conf": f"[Interface]\nPrivateKey = {NOISE[:43]}=\nAddress = 10.0.0.2/32",
    "_netrc": "machine files.example login ada password sunshine",
    "pgpass.conf": "db.example:5432:port:ada:sunshine",
    "users": f"ada:$apr1${LETTERS[:8]}${LETTERS[8:30]}",
    "git-logins": f"https://ada:{WORD}@git.example",
    "wifi.xml": f"<key>\n<name>Quay</name>\n<keyMaterial>{WORD}</keyMaterial>\n</key>",
    "logins.txt": f"Bank\nUser: ada\nPassword: {WORD}\n\nShop\nUser: bo\nPasswort: {WORD}!",
    "codes.txt": "Recovery codes\n\n" + "\n".join(f"a{n}f3c-9b2e{n}" for n in range(10)),
    "backup.asc": "note\n" + PEM.replace("KEY-", "KEY BLOCK-"),
    "My passwords.txt": f"bank: ada / {WORD}",
    "sites.csv": "Site,Username,Password\nbank,ada,sunshine\nshop,bo,seashell",
    "Passwords.md": f"# Bank\n\n```\nada / {WORD}\n```",
    "ftp.txt": f"user: ada\npass: {WORD}",
    "app.yaml": "client_secret: tide-water-58",
    "server.pem": "anything",
}
DOCUMENTS = {
    "passwords.txt": f"Choose a password that nobody can guess.\nA poor one:\npassword: {WORD}",
    "secrets.md": "# Secrets\n\n- Storing\n- Rotating",
    "parts.txt": f"bank: ada / {WORD}",
    "setup.md": f"# Set-up\n\n```\npassword = {WORD}\n```",
    "keys.md": "A key starts with -----BEGIN PRIVATE KEY----- and must never be sent by mail.",
    "amazon.md": "Your key will look much like " + "AKIA" + "IOSFODNN7EXAMPLE when it comes.",
    "env.sample": "DB_PASSWORD=${DB_PASSWORD}\nAPI_KEY=<your-key-1>\nSMTP_PASS=changeme1",
    "policy.csv": "System,Password,Review\nMail,14 characters,yearly\nShop,required,monthly",
    "login.py": "password = form.password1\ntoken = make_token2(user)",
    "public.txt": PEM.replace("PRIVATE", "PUBLIC"),
    "list.json": json.dumps({"NextToken": LETTERS[:40], "primary_key": "order_2031_number_1"}),
    "Staff credentials.csv": "Name,Licence\nAda,RN1234567\nBo,RN7654321",
    "Secrets.md": "# Secrets\n\n```sh\nvault read quay-2031\n```",
    "tickets.csv": "Name,Pass,Valid\nAda,Season2031,yes\nBo,Season2032,yes",
    "values.yaml": "existingSecret: db-access-v2\ntls:\n  secret: quay-cert-2031",
    "template.yaml": "kind: Secret\ndata:\n  pin: {{ .Values.pin }}",
}


def assert_clean(document, *secrets):
    stored = repr(asdict(document))
    pieces = [secret[n : n + 8] for secret in secrets for n in range(0, len(secret) - 7, 4)]
    assert [piece for piece in pieces if piece in stored] == []
    assert all(document.content[b.start : b.end].strip() for b in document.blocks)
    assert document.blocks[-1].end == len(document.content)


@pytest.mark.parametrize("name", STORES)
def test_a_file_of_credentials_is_skipped(name):
    assert error_code(name, STORES[name]) == "secret"


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_text_about_credentials_is_a_document(name):
    document = read(name, DOCUMENTS[name])
    assert "[secret]" not in document.content and not document.removed


def on_pages(sheet):
    for line in (BEFORE, *PEM.split("\n"), AFTER):
        sheet.line(line)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"{BEFORE}\n\n{PEM}\n\n{AFTER}\n\n{BEFORE}"),
        ("a.txt", f"{BEFORE}\n\n{PEM}\n\n{AFTER}"),
        ("a.md", f"{BEFORE}\n\n```\n{PEM}\n```\n\n{AFTER}"),
        ("a.md", f"{BEFORE}\n\n{PEM[:-26]}\n\n{AFTER}\n\n{BEFORE}"),
        ("a.html", "".join(f"<p>{x}</p>" for x in (BEFORE, *PEM.split("\n"), AFTER, BEFORE))),
        ("a.eml", message("Gate", f"{BEFORE}\n> {PEM.replace(chr(10), chr(10) + '> ')}\n{AFTER}")),
        ("a.py", f"# {BEFORE}\nKEY = {PEM!r}\n# {AFTER}"),
        (
            "a.pdf",
            printed(
                lambda sheet: (sheet.line(BEFORE, after=20), on_pages(sheet), sheet.line(BEFORE))
            ),
        ),
    ],
    ids=[
        "text",
        "short note",
        "fenced",
        "without its end",
        "a block a line",
        "quoted",
        "escaped",
        "pdf",
    ],
)
def test_a_private_key_is_cut_out_of_any_text_and_recorded(name, content):
    document = read(name, content)
    assert_clean(document, NOISE)
    assert BEFORE in document.content and AFTER in document.content
    assert [removal.text for removal in document.removed] == ["Secret: a private key"]


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("", KEY_ID),
        ("", "ghp" + "_" + LETTERS[:36]),
        ("https://maps.example/?key=", "AIza" + LETTERS[:35]),
        ("AccountKey=", NOISE[:86] + "=="),
        ("the secret access key is ", NOISE[:40]),
    ],
)
def test_a_cloud_key_reaches_no_text_title_or_record(name, key):
    page = f"<title>{name}{key}</title><nav>{name}{key}</nav><p>{BEFORE} Use {name}{key} today.</p>"
    document = read("a.html", page)
    assert document.content == f"{BEFORE} Use {name}[secret] today."
    assert_clean(document, key)


def test_settings_and_programs_lose_only_their_passwords():
    others = "".join(f"crane_{n}: {n}\n" for n in range(30))
    assert read("a.yaml", f"password: {WORD}\n{others}").content.startswith("password: [secret]\n")
    assert read("a.py", f"SECRET = '{WORD}'").content == "SECRET = '[secret]'"
    assert WORD not in read("a.php", f"define('DB_PASSWORD','{WORD}');").content


def test_the_cells_of_a_row_keep_their_places():
    rows = "".join(f"Crane {n},none,{n}\n" for n in range(30))
    document = read("a.csv", f"Name,Access,Hours\nGate,{KEY_ID},7\n{rows}")
    row = next(block for block in document.blocks if block.kind == "table_row")
    assert document.content[row.start + row.cells[-2] : row.end] == "Hours: 7"


def test_what_a_plug_in_reads_is_screened_too():
    given = Document(
        "", f"{BEFORE} {KEY_ID}", {"keys": [KEY_ID]}, author=KEY_ID, content_type="eml"
    )
    readers = {".x": Reader("", ".x", lambda *_: given, is_plugin=True)}
    document = extract(b"", ".x", Settings(), readers)
    assert (document.content, document.author) == (f"{BEFORE} [secret]", "[secret]")
    assert document.metadata == {"keys": ["[secret]"]}
