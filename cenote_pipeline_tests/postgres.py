"""A real PostgreSQL on loopback, for as long as a test needs it."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from cenote_pipeline_tests.servers import HOST, free_ports, running, wait_until
from cenote_pipeline_tests.sites import ROOT

PASSWORD = "s3cret-otter"
# PostgreSQL refuses to run as root.
_USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


@contextmanager
def running_postgres(extension=None):
    """The URL of a new server's empty database. Skips without PostgreSQL or that extension."""
    with tempfile.TemporaryDirectory() as home:
        usable = (folder for folder in _installations(home) if _is_usable(folder, extension))
        if (programs := next(usable, None)) is None:
            pytest.skip(f"PostgreSQL{f' with {extension}' if extension else ''} is not installed.")
        (port,), data = free_ports(1), f"{home}/data"
        Path(home, "password").write_text(PASSWORD)
        for path in (home, f"{home}/password") if _USER else ():
            shutil.chown(path, _USER["user"], _USER["group"])
        login = ["-U", "cenote", "-A", "scram-sha-256", f"--pwfile={home}/password"]
        _call(programs / "initdb", data, "--no-sync", "--no-locale", "-E", "UTF8", *login)
        options = f"-h 127.0.0.1 -p {port} -k '' -F"
        try:
            _call(programs / "pg_ctl", "start", "-D", data, "-l", f"{home}/log", "-o", options)
            yield f"postgresql://cenote:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            _call(programs / "pg_ctl", "stop", "-D", data, "-m", "immediate")


@contextmanager
def running_pgbouncer(url):
    """The URL of that database through a pooler, which has one session for all its clients."""
    program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    if program is None:
        pytest.skip("PgBouncer is not installed.")
    (port,), upstream = free_ports(1), urlsplit(url).port
    with tempfile.TemporaryDirectory() as folder:
        (home := Path(folder)).chmod(0o755)
        (home / "users").write_text(f'"cenote" "{PASSWORD}"\n')
        (home / "pooler.ini").write_text(
            f"[databases]\n* = host={HOST} port={upstream}\n[pgbouncer]\nlisten_addr = {HOST}\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = scram-sha-256\n"
            "auth_file = users\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        with running([program, *(["-u", "nobody"] if _USER else []), "pooler.ini"], home):
            wait_until(lambda: "process up" in (home / "output.log").read_text())
            yield url.replace(f":{upstream}/", f":{port}/")


def _installations(home):
    folders = [*os.get_exec_path(), ROOT / ".tools" / "bin"]
    folders += [
        *Path("/usr/lib/postgresql").glob("*/bin"),
        *Path("/opt/homebrew/opt").glob("*/bin"),
    ]
    yield from (file.resolve().parent for f in folders if (file := Path(f, "initdb")).exists())
    if _USER and (ROOT / ".tools" / "bin" / "initdb").exists():  # It may lie in root's home.
        os.chmod(home, 0o755)
        yield shutil.copytree(ROOT / ".tools", Path(home, "tools"), symlinks=True) / "bin"


def _is_usable(programs, extension):
    try:
        _call(programs / "initdb", "--version")
        if extension is None:
            return True
        shared = _call(programs / "pg_config", "--sharedir").strip()
    except (OSError, subprocess.CalledProcessError):  # Such as one in root's home.
        return False
    return Path(shared, "extension", f"{extension}.control").exists()


def _call(*command):
    return subprocess.run(
        command, cwd="/", check=True, stdout=subprocess.PIPE, text=True, timeout=120, **_USER
    ).stdout
