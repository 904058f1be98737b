"""Real SFTP and WebDAV servers on loopback, and the variables that make them rclone's remotes."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from cenote_pipeline_tests.servers import HOST, free_ports, running, wait_until

PASSWORD = "correct-horse-battery"


def own_rclone(patch):
    """The developer's own remotes stay out of the tests."""
    if not shutil.which("rclone"):
        pytest.skip("rclone is not installed.")
    for name in [name for name in os.environ if name.startswith("RCLONE_")]:
        patch.delenv(name)
    patch.setenv("RCLONE_CONFIG", "/dev/null")
    patch.setenv("RCLONE_LOW_LEVEL_RETRIES", "1")


def remote_variables(kind, port, password=PASSWORD):
    """For a remote with the name `nas`."""
    hidden = subprocess.check_output(["rclone", "obscure", password], text=True).strip()
    options = {"type": kind, "user": "reader", "pass": hidden, "host": HOST, "port": str(port)}
    options |= {"url": f"http://{HOST}:{port}", "shell_type": "none", "key_use_agent": "false"}
    return {f"RCLONE_CONFIG_NAS_{key.upper()}": value for key, value in options.items()}


@contextmanager
def serving(kind, folder, home, *flags):
    """Gives the port. The server's log is `home/output.log`."""
    (port,) = free_ports(1)
    command = ["rclone", "serve", kind, folder, f"--addr={HOST}:{port}", "--config=/dev/null"]
    command += ["--user=reader", f"--pass={PASSWORD}", "--read-only", "--dir-cache-time=0"]

    def listens():
        with socket.socket() as client:
            return client.connect_ex((HOST, port)) == 0

    with running([*command, f"--cache-dir={home}", *flags], home):
        wait_until(listens)
        yield port
