"""The report's server, in this process."""

import socket
from contextlib import contextmanager

from cenote_pipeline.reporting.server import start_server
from cenote_pipeline_tests.servers import HOST

TOKEN = "sesame"


@contextmanager
def serving(site):
    """Gives the port."""
    with socket.create_server((HOST, 0)) as listener:
        server = start_server(site.project, TOKEN, listener)
        try:
            yield listener.getsockname()[1]
        finally:
            server.shutdown()
