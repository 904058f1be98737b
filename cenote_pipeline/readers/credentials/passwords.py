"""Passwords in settings, code and tables, and the files whose job is to hold them.

A password has no form of its own. It counts only as the value of a name such as `password`, and
never in running text, which may well explain passwords or pass one on by design.
"""

import re
from collections.abc import Iterator
from itertools import islice

from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.credentials.keys import Secret

_SAMPLE = 4096  # characters at the start, which tell what kind of text it is
_MOST_SENTENCES = 2  # in a list of passwords, such as a warning above it
_MOST_PROSE = 1 / 3  # of the sample's characters
# A file is there for its secrets if it has so many for each line, or they are so much of its text.
_SHARE_OF_SETTINGS, _SHARE_OF_OTHERS = 0.1, 0.5
_SHORTEST_TOKEN = 16  # characters
_SENTENCE = re.compile(
    r"(?: [^\W\d_]{1,20}+,?(?= |[.:!?]\s|[.:!?]\Z)){5}|[\u0e00-\u0e7f\u3040-\u9fff]{10}"
)
_COMMENT = re.compile(r"(?m)^[ \t]*+(?:#|;|//).*")
_SETTINGS = ("", "ini", "yaml", "toml", "json", "xml", "hcl", "bash", "batch", "dockerfile")
_STEMS = (
    *("pass", "pwd", "psk", "secret", "token", "key", "auth", "kennwort", "wachtwoord"),
    *("contraseña", "senha", "lösenord", "hasło", "пароль", "密码", "パスワード", "://"),
)
_NAME = (
    r"(?:pass(?:word|wd|phrase|code|wort)|(?<![a-z])pass|passe|pwd|psk|secret|kennwort|wachtwoord"
    r"|contraseña|senha|lösenord|hasło|пароль|密码|パスワード|keymaterial"
    r"|(?:(?<=api)|(?<=api.)|(?<=secret|access)|(?<=secret.|access.))key(?:_base)?"
    r"|(?P<vague>token|(?<![a-z])auth|(?<=[a-z][_ -])key))"
)
_ASSIGNED = re.compile(
    rf"""{_NAME}
    (?: ["']?[ \t]*+(?:=>|[:=：])[ \t]*+                     # name: value
      | ["']?,?\s++"?value"?[ \t]*+[:=][ \t]*+              # a name and a value as two fields
      | ["'],[ ]?(?=["'][^\s"']++["'][ ]?\)) | (?<=word)[ ](?=')  # an argument in PHP or SQL
      | (?:[ ]\w+="\w+")?>(?=[^<\s]++</)                    # an element
    )
    (?:(?P<quote>["'])(?P<quoted>[^\s"']{{6,4000}}+)(?P=quote)
      | (?P<bare>[^\s"'<;]{{6,4000}}+)
        (?=[;"']|</|[ \t]*+(?:\n|\Z)|[ ]++(?:[|\#]|[\w .]{{1,30}}[:=])))
    | ://[^\s/:@]*+:(?P<in_url>[^\s/@]{{6,}}+)@""",
    re.VERBOSE | re.IGNORECASE,
)
_OF_NO_LOCK = re.compile(
    r"(?i)(?:next|page|continuation|sync|public|primary|foreign|sort|partition|cache|row|object"
    r"|issue|project|s3|idempotency|request|change|publickey|client(?=.?token)).?(?:token|key)\Z"
)
_STAND_IN = re.compile(
    r"(?i)^[$%<{\[(*!@/.~]\W|^\$[a-z_]+$|^[<{\[(/]|^%.*%$|[{(].*[)}]|\.\.\.|…|://|^arn:"
    r"|example|your|change.?(?:me|it)|placeholder|redacted|dummy|xxx|\*\*\*|^(?:my)?(?:password|secret)"
)
_RANDOM = re.compile(r"(?:.*?[A-Za-z]\d){3}")
_REAL = re.compile(r"(?=.*[^\W\d_])(?=.*[\d!#$%&*+?^])")
_LIKE_A_PASSWORD = re.compile(
    r"(?<!\S)(?![A-Z]{1,5}[\d-]++(?!\S))"  # Not the number of a licence or a standard
    r"(?=[^\s/@]{8,64}(?!\S))(?=\S*[^\W\d_])\S*\d"
)
_LONE_PASS = re.compile(r"(?i)(?<![\w.-])pass\b")
_ACCOUNT = re.compile(r"(?i)user|login|mail|host|account|admin|ssid|wi-?fi")
_ACCOUNT_REACH = 200  # characters around a lone `pass`
_NAME_OF_A_SECRET = re.compile(
    r"(?:(?<![\w.-])|existing|tls|[Pp]ull)[Ss]ecret\W++[a-z][a-z\d]*+-[a-z\d-]++[\"']?\Z"
)
_LOGIN = r"(?:(?:login[ _]?)?user ?(?:name|id)?|login(?: name)?|benutzer(?:name)?)"
_PASSWORD = r"(?:(?:login_)?password|passwort|kennwort)"
# Formats that hold nothing else, however weak the password is.
_STORES = re.compile(
    rf"""^(?:machine[ ]\S+|default)\s++login[ ]\S+\s++password[ ]\S  # netrc
    | \A[\w.*-]++:(?:\d{{4,5}}|\*):[\w*-]++:[\w.@*-]++:\S++$  # pgpass
    | \A[\w.@-]++:(?:\$\w{{1,6}}\$[\w./$=,+]{{20}}|\{{SHA\}})  # htpasswd, shadow
    | ^kind:[ ]Secret$(?s:.*)^(?:stringD|d)ata:\n\s++[\w.-]++:[ ]++["']?[\w|]  # Kubernetes
    | \A\#[ ](?:Netscape[ ])?HTTP[ ]Cookie[ ]File | <KeePassFile> | ^otpauth://
    | \A(?:.*\n){{0,3}}?(?=(?:.*[ ]\|[ ])?{_LOGIN}(?:[ ]\||$))  # a table's names
        (?:.*[ ]\|[ ])?{_PASSWORD}(?:[ ]\|.*)?\n.
    | ^(?=(?:.*[ ]\|[ ])?{_LOGIN}:[ ]).*[ ]\|[ ]{_PASSWORD}:[ ]  # a row of such a table
        (?!required|optional|mandatory|enabled|disabled|password|[*•x]{{3}})\S{{6,}}+(?:[ ]\||$)
    | "login":[ ]\{{(?s:.{{0,600}}?)"username":[ ].*\s*+"password":[ ]"[^"]  # Bitwarden's
    | ^login[ ]/[ ]password:[ ]\S  # the same, where its notes make it a text
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_CODES_TITLE = re.compile(r"(?i)(?:recovery|backup)(?: verification)? codes")
_CODE = re.compile(r"(?<![\w-])(?=[a-z-]*\d)(?:[a-z\d]{4,6}-[a-z\d]{4,6}|\d{4} ?\d{4})(?![\w-])")
_FEWEST_CODES = 8


def is_written_out(document: Document, keys: list[Secret], *, is_named_so: bool) -> bool:
    """Whether it is a message, running text or a manual's example, and no list or program."""
    if document.content_type in ("eml", "msg"):
        return True
    if document.content_type in ("code", "json"):
        return False
    sample, prose, sentences = document.content[:_SAMPLE], 0, 0
    length = len(sample) - sum(len(sample[key.start : key.end]) for key in keys)
    for block in islice(document.blocks, _SAMPLE):
        if block.start >= _SAMPLE:
            break
        if block.kind == "code" and document.content_type != "plain":
            if is_named_so and not block.language:  # A bare fence only keeps their signs as typed.
                continue
            return True
        if block.kind == "table_row":
            continue
        for line in _COMMENT.sub("", sample[block.start : block.end]).split("\n"):
            if _SENTENCE.search(line):
                prose, sentences = prose + len(line), sentences + 1
                if sentences > _MOST_SENTENCES or prose > _MOST_PROSE * length:
                    return True
    return False


def passwords_in(document: Document) -> Iterator[Secret]:
    """In a program a value must be quoted, since a bare word there names a variable."""
    text, takes_bare = document.content, not _is_program(document)
    lowered = text.replace("İ", "I").lower()  # So that each letter keeps its place.
    for stem in _STEMS:
        start = -1
        while (start := lowered.find(stem, start + 1)) >= 0:
            if not (found := _ASSIGNED.match(text, start)):
                continue
            name = "quoted" if found["quoted"] else "bare" if found["bare"] else "in_url"
            value = found[name]
            if (takes_bare or name != "bare") and (name == "in_url" or text[start - 1] != ":"):
                start = found.end() - 1
                is_real = _REAL.match(value) and not _STAND_IN.search(value)
                if is_real and _is_a_password(found, value):
                    yield Secret(*found.span(name), "a password")


def _is_a_password(found: re.Match[str], value: str) -> bool:
    """Many a `key`, `token` or `secret` only names something, and a `pass` may be a ticket."""
    text, (start, end) = found.string, found.span()
    before, is_random = max(0, start - _SHORTEST_TOKEN), bool(_RANDOM.match(value))
    if found["vague"]:
        is_name = _OF_NO_LOCK.search(text, before, found.end("vague"))
        return len(value) >= _SHORTEST_TOKEN and is_random and not is_name
    if _LONE_PASS.match(text, start) and not is_random:
        return bool(_ACCOUNT.search(text, max(0, start - _ACCOUNT_REACH), end + _ACCOUNT_REACH))
    return is_random or not _NAME_OF_A_SECRET.search(text, before, end)


def is_store(document: Document, secrets: list[Secret], *, is_named_so: bool) -> bool:
    """Whether a text that is not written out is there for the sake of its secrets."""
    if _is_program(document):
        return False
    sample = document.content[:_SAMPLE]
    has_codes = _CODES_TITLE.search(sample) and len(_CODE.findall(sample)) >= _FEWEST_CODES
    if is_named_so and (secrets or _LIKE_A_PASSWORD.search(sample)):
        return True
    if has_codes or _STORES.search(sample):
        return True
    if not secrets:
        return False
    is_settings = document.content_type in ("code", "plain", "markdown")
    share = _SHARE_OF_SETTINGS if is_settings else _SHARE_OF_OTHERS
    keys = sum(secret.end - secret.start for secret in secrets if secret.kind == "a private key")
    lines = [
        line for line in _COMMENT.sub("", document.content).split("\n") if line.strip(" {}[],")
    ]
    return len(secrets) >= share * len(lines) or keys >= share * len(document.content)


def _is_program(document: Document) -> bool:
    first = document.blocks[0] if document.blocks else None
    return first is not None and first.kind == "code" and first.language not in _SETTINGS
