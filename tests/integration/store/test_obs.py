"""MinIO behind a proxy that is as strict as Huawei's OBS."""

import http.client
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import boto3
import pytest
from botocore.exceptions import ClientError

from mixclimb.errors import BadInputError, RunError
from mixclimb.store import locate
from mixclimb.store.store import Store
from tests.support.servers import DOMAIN


class StrictProxy(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(f"{self.command} {url.path}?{url.query}")
        if refusal := self.refusal(url) or self.server.fault(self.server.seen[-1]):
            return self.answer(refusal[0], [], f"<Error><Code>{refusal[1]}</Code></Error>".encode())
        upstream = http.client.HTTPConnection(self.server.minio)
        upstream.request(self.command, f"{url.path or '/'}?{url.query}", body, dict(self.headers))
        response = upstream.getresponse()
        self.answer(response.status, response.getheaders(), self.server.rewrite(response.read()))
        return upstream.close()

    do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = serve

    def refusal(self, url):
        checksums = [name for name in self.headers if "checksum" in name.lower() or name.lower() == "x-amz-trailer"]
        if url.hostname == DOMAIN and self.command != "HEAD":
            return 404, "NoSuchBucket"
        if "aws-chunked" in self.headers.get("Content-Encoding", "") or (checksums and url.query != "delete"):
            return 400, "XAmzContentSHA256Mismatch"
        if url.query == "delete" and "Content-MD5" not in self.headers:
            return 400, "InvalidRequest"
        # A parallel file system bucket takes these, and then never gets past the first page.
        if "list-type=2" in url.query or "encoding-type" in url.query:
            return 400, "NotImplemented"
        return None

    def answer(self, status, headers, body):
        self.send_response_only(status)
        replaced = ("transfer-encoding",) if self.command == "HEAD" else ("transfer-encoding", "content-length")
        for name, value in headers:
            if name.lower() not in replaced:
                self.send_header(name, value)
        if self.command != "HEAD":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(minio, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), StrictProxy) as server:
        server.minio, server.seen = urlsplit(os.environ["AWS_ENDPOINT_URL"]).netloc, []
        server.fault, server.rewrite = lambda request: None, lambda body: body
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{DOMAIN}")
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(locate, "_bucket_files", locate._bucket_files.__wrapped__)
        yield server
        server.shutdown()


@pytest.fixture
def store(bucket, proxy):
    return Store(f"{bucket.replace('s3://', 'obs://')}/prefix")


def test_the_proxy_refuses_boto3_at_its_defaults(bucket, proxy):
    client = boto3.Session().client("s3", config=boto3.session.Config(s3={"addressing_style": "virtual"}))
    with pytest.raises(ClientError, match="XAmzContentSHA256Mismatch"):
        client.put_object(Bucket=bucket.removeprefix("s3://"), Key="a", Body=b"a")


@pytest.mark.parametrize("size", [0, 1000, 20 << 20])
def test_every_writer_succeeds(store, proxy, tmp_path, size):
    store.check()
    (tmp_path / "source").write_bytes(content := os.urandom(size))
    store.files.upload(tmp_path / "source", store.uri("uploaded"))
    store.files.write(store.uri("written"), content)
    store.files.fetch(store.uri("uploaded"), tmp_path / "fetched")
    assert (tmp_path / "fetched").read_bytes() == store.files.read(store.uri("written")) == content
    assert sum("partNumber" in request for request in proxy.seen) == (3 if size > 1000 else 0)
    store.files.move(store.uri("uploaded"), store.uri("moved"))
    assert (store.files.read(store.uri("moved")), store.files.stat(store.uri("uploaded"))) == (content, None)


def test_names_are_listed_as_they_were_written(store, proxy):
    uris = sorted(store.uri(name) for name in ("a b+c", "a%20b", "a&<b>", "数学/ü.jsonl"))
    for uri in uris:
        store.files.write(uri, b"")
    assert [entry.uri for entry in store.files.list(store.root)] == uris
    assert [store.files.stat(uri).uri for uri in uris] == uris

    proxy.rewrite = lambda body: body.replace(b"a b+c", b"a&#x1;b")
    with pytest.raises(RunError, match="control character"):
        store.files.list(store.root)


def test_the_wrong_addressing_fails_the_preflight_and_is_named(bucket, proxy):
    with pytest.raises(BadInputError, match="MIXCLIMB_S3_ADDRESSING"):
        Store(bucket).check()


def test_a_busy_server_is_tried_again(store, proxy):
    proxy.fault = lambda request: (503, "SlowDown") if len(proxy.seen) == 1 else None
    store.files.write(store.uri("a"), b"a")
    assert store.files.read(store.uri("a")) == b"a"


def test_a_failed_upload_leaves_no_parts_behind(store, proxy, minio, bucket, tmp_path):
    (tmp_path / "source").write_bytes(bytes(9 << 20))
    proxy.fault = lambda request: (403, "AccessDenied") if "partNumber=2" in request else None
    with pytest.raises(BadInputError, match="AccessDenied"):
        store.files.upload(tmp_path / "source", store.uri("a"))
    assert not minio.list_multipart_uploads(Bucket=bucket.removeprefix("s3://")).get("Uploads")


def test_more_than_a_page_is_listed_and_deleted_and_a_refused_key_is_reported(store, proxy, minio, bucket):
    names = [f"r1/{number:04}" for number in range(1001)] + ["r10/sibling"]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda name: minio.put_object(Bucket=bucket[5:], Key=f"prefix/{name}"), names))
    uris = [entry.uri for entry in store.files.list(store.uri("r1"))]
    assert uris == [store.uri(name) for name in names[:-1]]

    # A server need not give a marker, since the last name is one.
    proxy.rewrite = lambda body: re.sub(rb"<NextMarker>.*?</NextMarker>", b"", body)
    assert [entry.uri for entry in store.files.list(store.uri("r1"))] == uris

    proxy.rewrite = lambda body: re.sub(rb"<(NextMarker|Contents)>.*?</\1>", b"", body)
    with pytest.raises(RunError, match="cut the listing short"):
        store.files.list(store.uri("r1"))

    refusals = [b"<DeleteResult><Error><Key>prefix/r1/0007</Key><Code>AccessDenied</Code></Error></DeleteResult>"]
    proxy.rewrite = lambda body: refusals.pop() if refusals else body
    with pytest.raises(RunError, match=r"refused to delete prefix/r1/0007 \(AccessDenied\)"):
        store.files.delete(uris, store.root)
    assert [entry.uri for entry in store.files.list(store.root)] == [store.uri("r10/sibling")]
