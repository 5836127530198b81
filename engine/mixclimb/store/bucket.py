"""Files in S3 or OBS. The endpoint and the credentials come from boto3's usual settings."""

import base64
import hashlib
import io
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import boto3
from boto3.exceptions import Boto3Error
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError
from botocore.handlers import set_list_objects_encoding_type_url

from mixclimb.api.fields import listed
from mixclimb.environment import KEYS_FOLDER_VARIABLE
from mixclimb.errors import BadInputError, RunError, UnavailableError
from mixclimb.store.access_keys import keys_in
from mixclimb.store.files import Entry
from mixclimb.store.ranges import RangeReader
from mixclimb.store.traffic import REQUESTS_AT_ONCE, request_ended

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

ADDRESSING_VARIABLE = "MIXCLIMB_S3_ADDRESSING"
_READ_AHEAD_BYTES = 1 << 18
_ATTEMPTS = 6
_UNSIGNED = Config(signature_version=UNSIGNED)
_KEYS_IN_A_REQUEST = 1000
_REFUSALS = {"403", "AccessDenied", "InvalidAccessKeyId", "InvalidBucketName", "NoSuchBucket", "SignatureDoesNotMatch"}


class BucketFiles:
    def __init__(self, scheme: str) -> None:
        # Public OBS refuses path-style requests.
        addressing: Any = os.environ.get(ADDRESSING_VARIABLE) or ("virtual" if scheme == "obs" else "auto")
        if addressing not in ("auto", "path", "virtual"):
            raise BadInputError(f"{ADDRESSING_VARIABLE} must be auto, path or virtual, but is {addressing!r}")
        config = Config(
            s3={"addressing_style": addressing},
            retries={"mode": "standard", "max_attempts": _ATTEMPTS},
            # Enough for several resources that read at once. Connections are opened only as they are needed.
            max_pool_connections=8 * REQUESTS_AT_ONCE,
            # By default boto3 sends chunked bodies with a checksum trailer, which OBS rejects.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        session = boto3.Session()
        # A client that does not sign looks for no credentials, which can take a call to the platform.
        if scheme == "obs" and session.client("s3", config=_UNSIGNED).meta.endpoint_url.endswith(".amazonaws.com"):
            raise BadInputError("obs:// needs the OBS endpoint in AWS_ENDPOINT_URL")
        self._client: S3Client = session.client("s3", config=config)
        events = self._client.meta.events
        events.register("before-sign.s3.DeleteObjects", _add_content_md5)
        events.register("response-received.s3", lambda **_: request_ended.get()())
        # Some OBS buckets list only in version 1, and give the first page for ever if asked to encode the names.
        events.unregister("before-parameter-build.s3.ListObjects", set_list_objects_encoding_type_url)
        if folder := os.environ.get(KEYS_FOLDER_VARIABLE):
            events.register("before-sign.s3", partial(_sign_with_the_latest_keys, Path(folder)))

    def stat(self, uri: str) -> Entry | None:
        bucket, key = _split(uri)
        if not key or key.endswith("/"):
            return None
        # Unlike HEAD, a listing says why it was refused. The key itself sorts before every longer one.
        with _explained(uri):
            found = self._client.list_objects(Bucket=bucket, Prefix=key, MaxKeys=1).get("Contents", [])
        return _entry(uri, found[0]) if found and found[0]["Key"] == key else None

    def list(self, folder: str, prefix: str = "", enough: int | None = None) -> list[Entry]:
        folder = folder.rstrip("/") + "/"
        bucket, start = _split(folder)
        entries, size = [], min(enough or _KEYS_IN_A_REQUEST, _KEYS_IN_A_REQUEST)
        pages = self._client.get_paginator("list_objects")
        with _explained(folder):
            for page in pages.paginate(Bucket=bucket, Prefix=start + prefix, PaginationConfig={"PageSize": size}):
                if page["IsTruncated"] and not (page.get("NextMarker") or page.get("Contents")):
                    raise RunError(f"{folder}: the server cut the listing short and gave no way to go on")
                for item in page.get("Contents", []):
                    name = item["Key"].removeprefix(start)
                    if name and not name.endswith("/") and "/." not in f"/{name}":
                        entries.append(_entry(folder + name, item))
                if enough and len(entries) >= enough:
                    break
        return sorted(entries, key=lambda entry: entry.uri)

    def read(self, uri: str) -> bytes:
        bucket, key = _split(uri)
        with _explained(uri):
            return self._client.get_object(Bucket=bucket, Key=key)["Body"].read()

    def open(self, uri: str) -> BinaryIO:
        bucket, key = _split(uri)

        def fetch(span: str) -> bytes:
            with _explained(uri):
                return self._client.get_object(Bucket=bucket, Key=key, Range=span)["Body"].read()

        with _explained(uri):
            size = self._client.head_object(Bucket=bucket, Key=key)["ContentLength"]
        return io.BufferedReader(RangeReader(size, fetch), _READ_AHEAD_BYTES)

    def fetch(self, uri: str, destination: Path) -> None:
        with _explained(uri):
            self._client.download_file(*_split(uri), str(destination))

    def write(self, uri: str, content: bytes) -> None:
        # So that a browser shows a report, instead of saving it.
        kind = "text/html" if uri.endswith(".html") else "application/octet-stream"
        bucket, key = _split(uri)
        with _explained(uri, writing=True):
            self._client.put_object(Bucket=bucket, Key=key, Body=content, ContentType=kind)

    def upload(self, source: Path, uri: str) -> None:
        """Uploads a file, in parts above 8 MiB. A failed upload is aborted."""
        with _explained(uri, writing=True), source.open("rb") as file:
            self._client.upload_fileobj(file, *_split(uri))

    def move(self, source: str, uri: str) -> None:
        """Has the server copy a file, and then deletes the source."""
        bucket, key = _split(source)
        with _explained(uri, writing=True):
            self._client.copy({"Bucket": bucket, "Key": key}, *_split(uri))
            self._client.delete_object(Bucket=bucket, Key=key)

    @contextmanager
    def drafting(self, folder: str) -> Iterator[str]:
        """Yields a new place. A dead attempt looks like a slow one, so others' drafts go once this one succeeds."""
        own = done_with = f"{folder}/{uuid.uuid4().hex}"
        try:
            yield own
            done_with = folder
        finally:
            self.delete([entry.uri for entry in self.list(done_with)], folder)

    def remove_abandoned_drafts(self, folder: str) -> None:
        """Does nothing, since a bucket shows no file before it is whole."""

    def delete(self, uris: Sequence[str], root: str) -> None:
        refused = []
        for start in range(0, len(uris), _KEYS_IN_A_REQUEST):
            keys: Any = [{"Key": _split(uri)[1]} for uri in uris[start : start + _KEYS_IN_A_REQUEST]]
            with _explained(root):
                answer = self._client.delete_objects(Bucket=_split(root)[0], Delete={"Objects": keys, "Quiet": True})
            refused += [f"{error['Key']} ({error['Code']})" for error in answer.get("Errors", [])]
        if refused:
            raise RunError(f"{root}: the server refused to delete {listed(refused)}")


def _add_content_md5(request: Any, **_: Any) -> None:
    """Adds the header that OBS demands of a batch delete. boto3 sends another checksum whatever its settings."""
    if "Content-MD5" not in request.headers:
        digest = hashlib.md5(request.body, usedforsecurity=False).digest()
        request.headers["Content-MD5"] = base64.b64encode(digest).decode()


def _sign_with_the_latest_keys(folder: Path, request: Any, **_: Any) -> None:
    request.context.setdefault("signing", {})["request_credentials"] = keys_in(folder)


def _split(uri: str) -> tuple[str, str]:
    bucket, _, key = uri.partition("://")[2].partition("/")
    return bucket, key


def _entry(uri: str, item: Any) -> Entry:
    written = item["LastModified"].timestamp()
    return Entry(uri, item["Size"], item["ETag"].strip('"'), written, written)


@contextmanager
def _explained(uri: str, *, writing: bool = False) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = error.response["Error"].get("Code")
        if code == "VirtualHostDomainRequired" or (writing and code in ("404", "NoSuchKey", "NoSuchBucket")):
            raise BadInputError(
                f"{uri}: the server answered {code}; if the bucket exists, set the other addressing style, virtual or "
                f"path, in {ADDRESSING_VARIABLE} or the chart's store.addressing"
            ) from None
        if code in ("404", "NoSuchKey"):
            raise FileNotFoundError(uri) from error
        if code == "500":  # boto3 says the same of an answer that it cannot parse.
            code = "500, or with broken XML, as when a file's name has a control character"
        # The server's own message can quote the access key, so only its code is passed on.
        failure = BadInputError if code in _REFUSALS else UnavailableError
        raise failure(f"{uri}: the server answered {code}") from None
    except NoCredentialsError as error:
        raise BadInputError(f"{uri}: no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY") from error
    except ParamValidationError as error:
        raise BadInputError(f"{uri}: not a valid bucket and path") from error
    except (BotoCoreError, Boto3Error) as error:
        raise UnavailableError(f"{uri}: {error}") from error
