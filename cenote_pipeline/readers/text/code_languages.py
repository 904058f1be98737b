"""Which programming or data language a file's name stands for."""

import os

_EXTENSIONS = {
    "bash": "sh bash zsh ksh",
    "batch": "bat cmd",
    "c": "c h",
    "clojure": "clj cljs",
    "cmake": "cmake",
    "cpp": "cpp cc cxx hpp hh hxx",
    "csharp": "cs",
    "css": "css scss sass less",
    "dart": "dart",
    "dockerfile": "dockerfile",
    "elixir": "ex exs",
    "erlang": "erl hrl",
    "fortran": "f90 f95",
    "go": "go",
    "graphql": "graphql gql",
    "groovy": "groovy gradle",
    "haskell": "hs",
    "hcl": "tf hcl",
    "ini": "ini cfg conf properties",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "json": "json jsonl ndjson jsonc geojson",
    "julia": "jl",
    "kotlin": "kt kts",
    "latex": "tex bib",
    "log": "log",
    "lua": "lua",
    "make": "mk",
    "ocaml": "ml mli",
    "perl": "pl pm",
    "php": "php",
    "powershell": "ps1 psm1",
    "protobuf": "proto",
    "python": "py pyi pyw",
    "r": "r",
    "ruby": "rb rake",
    "rust": "rs",
    "scala": "scala",
    "sql": "sql",
    "svelte": "svelte",
    "swift": "swift",
    "toml": "toml",
    "tsx": "tsx",
    "typescript": "ts mts cts",
    "vb": "vb vbs bas",
    "vue": "vue",
    "xml": "xml xsd xsl xslt",
    "yaml": "yaml yml",
    "zig": "zig",
}
_BY_EXTENSION = {
    extension: language for language, known in _EXTENSIONS.items() for extension in known.split()
}
BY_NAME = {
    "cmakelists.txt": "cmake",
    "dockerfile": "dockerfile",
    "gemfile": "ruby",
    "jenkinsfile": "groovy",
    "makefile": "make",
    "rakefile": "ruby",
}


def language_of(path: str | os.PathLike[str]) -> str:
    """The lower-case name of a source file's language, or "" for any other file."""
    return BY_NAME.get(_name(path)) or _BY_EXTENSION.get(extension_of(path), "")


def extension_of(path: str | os.PathLike[str]) -> str:
    """What follows the last dot of the name, in lower case; "" where there is no dot."""
    _, dot, extension = _name(path).rpartition(".")
    return extension if dot else ""


def _name(path: str | os.PathLike[str]) -> str:
    return os.fspath(path).rpartition("/")[2].strip().lower()
