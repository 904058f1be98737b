"""What a file's name and size say about how to read it, or about why not to."""

from functools import lru_cache

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.formats import FORMATS
from cenote_pipeline.readers.text.code_languages import BY_NAME, extension_of, language_of
from cenote_pipeline.readers.text.detection import EXTENSIONS
from cenote_pipeline.settings import Settings

_HINTS = {
    **{extension: content_type.value for extension, content_type in EXTENSIONS.items()},
    **{
        extension: name for name, known in FORMATS.items() for extension in known.extensions.split()
    },
    "csv": "csv",
    "tsv": "tsv",
    "tab": "tsv",
    # Not skipped by name: many a .doc is really a .docx or a web page.
    **dict.fromkeys(["doc", "dot"], "doc"),
    **dict.fromkeys(["ppt", "pps", "pot"], "ppt"),
}
_NOT_READ = {
    "Archives are not opened. Unpack it into the folder.": "zip 7z rar tar gz tgz bz2 xz zst",
    "Audio and video are not read. Add a transcript.": (
        "mp3 wav m4a flac ogg aac wma mp4 m4v mov avi mkv webm wmv mpg mpeg"
    ),
    "E-mail files are not read. Save the message as PDF, HTML or text.": "eml msg mbox pst ost",
    "This format is not read. Save it as PDF or in a current Office format.": (
        "epub mobi pages numbers one pub vsd vsdx odg xps wpd ps eps djvu fodt fods fodp"
    ),
    "Notebooks are not read. Export it as Markdown.": "ipynb",
    "This kind of picture is not read. Save it as PNG or PDF.": "svg ico psd ai heic avif emf wmf",
    "Keys, certificates and Keynote files are not read.": "pem key crt cer p12 pfx ppk kdbx env",
    "Temporary files and backups are not read.": "tmp temp bak swp part crdownload lock",
    "Programs, fonts, databases and shortcuts are not documents.": (
        "exe dll so dylib o class jar pyc wasm msi dmg iso apk deb rpm ttf otf woff woff2 "
        "db sqlite mdb accdb parquet pkl npy lnk url webloc"
    ),
}
_CAUSES = {extension: cause for cause, known in _NOT_READ.items() for extension in known.split()}
_SYSTEM_FILES = frozenset({"thumbs.db", "desktop.ini", "icon\r"})
_WHOLE_NAMES = _SYSTEM_FILES.union(BY_NAME)


def reader_hint(name: str) -> str:
    """All that a name says about reading: a content type, `code:<language>`, or "" for nothing.

    Raises `ReadError` where the name alone is reason to skip the file.
    """
    name = name.rpartition("/")[2]
    # Of most names only the extension counts, and a listing asks about very many.
    if name[:1].isalnum() and (dot := name.rfind(".")) > 0 and name.lower() not in _WHOLE_NAMES:
        name = "a" + name[dot:]
    return _hint(name)


@lru_cache(maxsize=1024)
def _hint(name: str) -> str:
    if name.startswith(("~$", ".~lock.")):
        raise ReadError("lock_file", "It is the lock file of a document that is open in an editor.")
    if name.startswith(".") or name.lower() in _SYSTEM_FILES:
        raise ReadError("hidden", "Hidden files and system files are not read.")
    extension = "bak" if name.endswith("~") else extension_of(name)
    if extension not in _HINTS and (cause := _CAUSES.get(extension)):
        raise ReadError("unsupported", cause)
    if language := language_of(name):
        return f"code:{language}"
    return _HINTS.get(extension, "")


def check_file_size(size: int, settings: Settings) -> None:
    """Raise `ReadError` for a file that is too large to load."""
    if size > settings.max_file_mb * 1_000_000:
        cause = f"The file is larger than {settings.max_file_mb} MB. Raise max_file_mb to read it."
        raise ReadError("max_file_mb", cause)
