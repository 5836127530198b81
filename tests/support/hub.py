"""A server on loopback that answers as the Hugging Face hub's API does for data sets, with its paging and redirects."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from huggingface_hub import constants

TOKEN = "hf_madeUpToken"
PAGE = 2

_API = re.compile(r"/api/datasets/([^/]+/[^/]+)/(revision|tree)/([^/]+)(?:/(.*))?")
_FILE = re.compile(r"/(?:datasets/([^/]+/[^/]+)/resolve|api/resolve-cache/datasets/([^/]+/[^/]+))/([^/]+)/(.*)")


class Request(NamedTuple):
    method: str
    path: str
    range: str | None
    authorization: str | None
    sent: int


@dataclass
class DataSet:
    access: str = "public"
    """Or private, or gated: anyone may list a gated one, and only its files need the token."""
    commits: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)

    def commit(self, changes, branch="main"):
        """Changes files, of which None removes one, and returns the commit."""
        files = self.commits.get(self.refs.get(branch), {}) | changes
        self.refs[branch] = commit = hashlib.sha1(repr((self.refs, changes)).encode()).hexdigest()
        self.commits[commit] = {name: content for name, content in files.items() if content is not None}
        return commit


@dataclass
class Hub:
    data_sets: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)
    fault: object = lambda method, path: None
    """Given a request, it may give a status to answer with."""
    has_ranges: bool = True
    port: int = 0

    def add(self, name, files, access="public"):
        if isinstance(files, Path):
            files = {path.relative_to(files).as_posix(): path.read_bytes() for path in files.rglob("*.*")}
        self.data_sets[name] = DataSet(access)
        self.data_sets[name].commit({".gitattributes": b"*.parquet filter=lfs", "README.md": b"# A card"} | files)
        return self.data_sets[name]

    def answer(self, method, url, headers):
        path, query, token = urlsplit(url).path, parse_qs(urlsplit(url).query), headers["Authorization"]
        if status := self.fault(method, path):
            return status, {"Retry-After": "0"}, b""
        if path.startswith("/cdn/"):
            files = (
                each for data in self.data_sets.values() for files in data.commits.values() for each in files.values()
            )
            return self._content(next(each for each in files if path == f"/cdn/{_sha256(each)}"), headers["Range"], {})
        if token not in (None, f"Bearer {TOKEN}"):
            return 401, {"X-Error-Message": "Invalid credentials in Authorization header"}, b""
        if api := _API.fullmatch(path):
            name, action, revision, inside = api.groups("")
        elif file := _FILE.fullmatch(path):
            name, action, revision, inside = file[1] or file[2], "resolve" if file[1] else "cache", file[3], file[4]
        else:
            return 404, {}, b""
        data, revision, inside = self.data_sets.get(name), unquote(revision), unquote(inside)
        if data is None or (data.access == "private" and not token):
            return (404, {"X-Error-Code": "RepoNotFound"}, b"") if token else (401, {}, b"")
        if (commit := data.refs.get(revision, revision)) not in data.commits:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if action == "tree":
            return self._tree(data.commits[commit], inside, path, query)
        if api:
            return 200, {}, json.dumps({"id": name, "sha": commit}).encode()
        if data.access == "gated" and not token:
            return 401, {"X-Error-Code": "GatedRepo"}, b""
        if (content := data.commits[commit].get(inside)) is None:
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        about = {"X-Repo-Commit": commit}
        if _is_large(inside):
            # Under another host's name, to which no token may go.
            link = {"Location": f"http://localhost:{self.port}/cdn/{_sha256(content)}?Signature=signed"}
            return 302, about | link | {"X-Linked-Etag": f'"{_sha256(content)}"', "X-Linked-Size": len(content)}, b""
        if action == "resolve":
            return 307, about | {"Location": f"/api/resolve-cache/datasets/{name}/{commit}/{file[4]}"}, b""
        return self._content(content, headers["Range"], about | {"ETag": f'"{_blob_id(content)}"'})

    def _tree(self, files, folder, path, query):
        assert query["recursive"] == ["true"]
        inside = {name: content for name, content in files.items() if name.startswith(f"{folder}/") or not folder}
        if not inside:
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        folders = {str(each) for name in inside for each in PurePosixPath(name).parents[: -1 - len(Path(folder).parts)]}
        items = [{"type": "directory", "oid": "0" * 40, "size": 0, "path": name} for name in sorted(folders)]
        for name, content in inside.items():
            items.append({"type": "file", "oid": _blob_id(content), "size": len(content), "path": name})
            if _is_large(name):
                items[-1]["lfs"] = {"oid": _sha256(content), "size": len(content), "pointerSize": 130}
        start = int(query.get("cursor", [0])[0])
        link = f'<http://127.0.0.1:{self.port}{path}?recursive=true&cursor={start + PAGE}>; rel="next"'
        return 200, {"Link": link} if items[start + PAGE :] else {}, json.dumps(items[start : start + PAGE]).encode()

    def _content(self, content, span, headers):
        if span is None or not self.has_ranges:
            return 200, headers, content
        first, last = (int(each or len(content) - 1) for each in span.removeprefix("bytes=").split("-"))
        return 206, headers | {"Content-Range": f"bytes {first}-{last}/{len(content)}"}, content[first : last + 1]


@contextmanager
def serving_hub(monkeypatch, folder):
    """Yields an empty hub, at which this process and those that it starts are pointed, with no token."""
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, content = hub.answer(self.command, self.path, self.headers)
            sent = content if self.command == "GET" else b""
            asked = self.headers["Range"], self.headers["Authorization"]
            hub.requests.append(Request(self.command, unquote(urlsplit(self.path).path), *asked, len(sent)))
            self.send_response_only(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(sent)

        def do_HEAD(self):
            self.do_GET()

    monkeypatch.setattr(ThreadingHTTPServer, "request_queue_size", 128)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hub.port = server.server_port
        endpoint, token_file = f"http://127.0.0.1:{hub.port}", str(folder / "no-token")
        variables = {"HF_ENDPOINT": endpoint, "HF_TOKEN_PATH": token_file, "HF_HUB_DISABLE_TELEMETRY": "1"}
        variables |= {
            "HF_TOKEN": "",
            "HUGGING_FACE_HUB_TOKEN": "",
            "HF_HUB_OFFLINE": "",
            "HF_HUB_CACHE": f"{folder}/hf",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        # The library has read its variables by now.
        template = f"{endpoint}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        read = {"ENDPOINT": endpoint, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_TOKEN_PATH": token_file}
        read |= {"HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_TELEMETRY": True, "HF_HUB_CACHE": f"{folder}/hf"}
        for name, value in read.items():
            monkeypatch.setattr(constants, name, value)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()


def _is_large(name):
    """Tells whether the hub keeps a file outside git."""
    return name.endswith((".parquet", ".gz", ".zst"))


def _sha256(content):
    return hashlib.sha256(content).hexdigest()


def _blob_id(content):
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
