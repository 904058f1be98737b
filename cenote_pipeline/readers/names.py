"""What a file's name and size say about how to read it, or about why not to."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.containers.discarded import refuse_by_path
from cenote_pipeline.readers.formats import READERS
from cenote_pipeline.readers.text.code_languages import BY_NAME
from cenote_pipeline.settings import Settings

_TYPES = {
    **{suffix: name for name, reader in READERS.items() for suffix in reader.extensions.split()},
    # No reader takes these: the pipeline goes through them, and reads their members.
    "zip": "zip",
    "tar": "tar",
    "gz": "gzip",
    "tgz": "gzip",
    "bz2": "bzip2",
    "tbz2": "bzip2",
    "xz": "xz",
    "txz": "xz",
    "mbox": "mbox",
}
_NOT_READ = {
    "This kind of archive is not opened. Unpack it, or pack it as zip.": "7z rar zst",
    "Audio and video are not read. Add a transcript.": (
        "mp3 wav m4a flac ogg aac wma mp4 m4v mov avi mkv webm wmv mpg mpeg"
    ),
    "Outlook's data files are not read. Export the mail as mbox, eml or msg.": "pst ost",
    "This format is not read. Save it as PDF or in a current Office format.": (
        "mobi pages numbers one pub vsd vsdx odg xps wpd ps eps djvu fodt fods fodp"
    ),
    "This kind of picture is not read. Save it as PNG or PDF.": (
        "svg svgz ico psd ai heic avif emf emz wmf"
    ),
    "Certificates are not read.": "crt cer",
    "Temporary files and backups are not read.": "tmp temp bak swp part crdownload lock",
    "Programs, fonts, databases and shortcuts are not documents.": (
        "exe dll so dylib o class jar pyc wasm msi dmg iso apk deb rpm ttf otf woff woff2 "
        "db sqlite mdb accdb parquet pkl npy lnk url webloc war ear aar ipa xpi egg"
    ),
}
_CAUSES = {extension: cause for cause, known in _NOT_READ.items() for extension in known.split()}
_OF_CREDENTIALS = frozenset(
    "pem key p8 p12 pfx ppk jks keystore keytab kdb kdbx 1pif 1pux psafe3 keychain keychain-db "  # noqa: SIM905
    "env netrc pgpass htpasswd kubeconfig ovpn tfstate publishsettings".split()
)
OF_PASSWORDS = "+passwords"
"""Ends the claimed type of a list or a note whose name says that it holds passwords."""
_PASSWORD_WORD = re.compile("passwords?|passw(?:ö|oe)rter|logins|credentials|secrets|zugangsdaten")
_PASSWORD_LIST = re.compile(
    rf"(?<![^\W_])(?:{_PASSWORD_WORD.pattern})"
    r"[\s\d()_-]*\.(?:txt|md|csv|tsv|xlsx?|ods|docx?|odt|rtf)\Z"
)
_SYSTEM_FILES = frozenset({"thumbs.db", "desktop.ini", "icon\r"})
_WHOLE_NAMES = _SYSTEM_FILES.union(BY_NAME)


def claimed_type(name: str, plugin_suffixes: Iterable[str] = ()) -> str:
    """The reader that a name asks for: a plug-in's suffix, a key of `READERS`, or "" for none.

    Raises `ReadError` where the name alone is reason to skip the file. Given with its folders,
    a message in a mail program's bin is skipped too.
    """
    refuse_by_path(name)
    name = name.rpartition("/")[2]
    for suffix in plugin_suffixes:
        if name.lower().endswith(suffix) and not name.startswith((".", "~$")):
            return suffix
    lower = name.lower()
    if _PASSWORD_WORD.search(lower) and _PASSWORD_LIST.search(lower):  # The first is far quicker.
        return _claimed_unless_skipped(name) + OF_PASSWORDS
    # Of most names only the extension counts, and a listing asks about very many.
    if name[:1].isalnum() and (dot := name.rfind(".")) > 0 and lower not in _WHOLE_NAMES:
        name = "a" + name[dot:]
    return _claimed_unless_skipped(name)


def type_in_name(path: str | os.PathLike[str]) -> str:
    """As `claimed_type`, for a text that is at hand, so that no name is reason to skip it."""
    name = os.fspath(path).rpartition("/")[2].strip().lower()
    return f"code:{BY_NAME[name]}" if name in BY_NAME else _TYPES.get(_extension(name), "")


@lru_cache(maxsize=1024)
def _claimed_unless_skipped(name: str) -> str:
    if name.startswith(("~$", ".~lock.")):
        raise ReadError("lock_file", "It is the lock file of a document that is open in an editor.")
    if name.startswith(".") or name.lower() in _SYSTEM_FILES:
        raise ReadError("hidden", "Hidden files and system files are not read.")
    if _extension(name) in _OF_CREDENTIALS:
        keynote = " If it is from Keynote, export it as PDF." * (_extension(name) == "key")
        raise ReadError("secret", f"Files of keys or passwords are not read.{keynote}")
    if cause := _CAUSES.get("bak" if name.endswith("~") else _extension(name)):
        raise ReadError("unsupported", cause)
    return type_in_name(name)


def _extension(name: str) -> str:
    return name.rpartition(".")[2].strip().lower() if "." in name else ""


def check_file_size(size: int, settings: Settings) -> None:
    """Raise `ReadError` for a file that is too large to load."""
    if size > settings.max_file_mb * 1_000_000:
        cause = f"The file is larger than {settings.max_file_mb} MB. Raise max_file_mb to read it."
        raise ReadError("max_file_mb", cause)
