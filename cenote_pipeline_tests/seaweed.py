"""A real S3 server on loopback, and a proxy before it that records requests and can fail them."""

import json
import socket
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import botocore.session
from botocore.config import Config
from obstore.store import S3Store

from cenote_pipeline_tests.servers import HOST, free_ports, running, wait_until

KEYS = {name: (f"{name}-key-4821", f"{name}/secret+9377") for name in ("admin", "acme", "globex")}
BUCKET = "lakes"


def seaweed_command(folder, port, volume_mb=16):
    """Each tenant may only list and read its own bucket."""
    identities = [
        {
            "name": name,
            "credentials": [{"accessKey": key, "secretKey": secret}],
            "actions": ["Admin", "Read", "List", "Write"]
            if name == "admin"
            else [f"Read:{name}-documents", f"List:{name}-documents"],
        }
        for name, (key, secret) in KEYS.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = ["s3.port.grpc"]
    names += [f"{p}.port{grpc}" for p in ("master", "volume", "filer") for grpc in ("", ".grpc")]
    others = [other for other in free_ports(len(names) + 1) if other != port]
    return [
        *("weed", "server", "-dir=.", f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false"),
        *(f"-master.volumeSizeLimitMB={volume_mb}", "-volume.max=30", "-volume.minFreeSpace=0"),
        *("-s3", "-s3.config=s3.json", f"-s3.ip.bind={HOST}", f"-s3.port={port}"),
        *("-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
        *(f"-{name}={other}" for name, other in zip(names, others, strict=False)),
    ]


@dataclass(frozen=True)
class Server:
    port: int

    @property
    def variables(self):
        """With these, no client looks for credentials or a server anywhere else."""
        return {
            "AWS_ACCESS_KEY_ID": KEYS["admin"][0],
            "AWS_SECRET_ACCESS_KEY": KEYS["admin"][1],
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self.port}",
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": "/dev/null",
            "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        }

    @property
    def options(self):
        """The `storage_options` of Polars and deltalake."""
        names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL", "AWS_REGION")
        return {name.lower(): self.variables[name] for name in names} | {"allow_http": "true"}

    def objects(self, url):
        key, secret = KEYS["admin"]
        return S3Store(
            BUCKET,
            prefix=url.removeprefix(f"s3://{BUCKET}/"),
            access_key_id=key,
            secret_access_key=secret,
            endpoint=f"http://{HOST}:{self.port}",
            client_options={"allow_http": True},
        )


@contextmanager
def seaweed(folder, volume_mb=16):
    """A server with the empty bucket `BUCKET`."""
    server, (key, secret) = Server(*free_ports(1)), KEYS["admin"]
    client = botocore.session.Session().create_client(
        "s3",
        "us-east-1",
        endpoint_url=f"http://{HOST}:{server.port}",
        aws_access_key_id=key,
        aws_secret_access_key=secret,
        config=Config(retries={"max_attempts": 0}),
    )

    def takes_objects():
        with suppress(Exception):
            client.create_bucket(Bucket=BUCKET)
        with suppress(Exception):
            return client.put_object(Bucket=BUCKET, Key="first", Body=b"object")
        return False

    with running(seaweed_command(folder, server.port, volume_mb), folder):
        wait_until(takes_objects)
        yield server


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    upstream: int

    @property
    def is_write(self):
        return self.method not in ("GET", "HEAD")

    def send(self):
        """The server's status, headers and body."""
        with closing(HTTPConnection(HOST, self.upstream)) as connection:
            connection.request(self.method, self.path, self.body, self.headers)
            answer = connection.getresponse()
            return answer.status, answer.getheaders(), answer.read()


def error(status, code):
    body = f"<Error><Code>{code}</Code></Error>".encode()
    return status, [("Content-Length", str(len(body)))], body


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, dict(self.headers), body, self.server.upstream)
        self.server.requests.append(request)
        if (answer := self.server.answer(request)) is None:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        status, headers, body = answer
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() == "transfer-encoding":
                name, value = "Content-Length", str(len(body))
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


@contextmanager
def proxy_before(server):
    """Replace its `answer` to fail or delay a request. None drops the connection."""
    with ThreadingHTTPServer((HOST, 0), _Handler, bind_and_activate=False) as proxy:
        proxy.request_queue_size, proxy.handle_error = 128, lambda *_: None
        proxy.server_bind()
        proxy.server_activate()
        proxy.upstream, proxy.requests, proxy.answer = server.port, [], Request.send
        proxy.url = f"http://{HOST}:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
