"""Chooses between this machine, a bucket and the Hugging Face hub, by URI."""

from functools import cache

from mixclimb.api.fields import in_bucket
from mixclimb.api.hub import on_hub
from mixclimb.store.files import Files, ReadableFiles
from mixclimb.store.folder import LocalFiles


def files_at(uri: str) -> ReadableFiles:
    return _hub_files() if on_hub(uri) else writable_files_at(uri)


def writable_files_at(uri: str) -> Files:
    return _bucket_files(uri.partition("://")[0]) if in_bucket(uri) else LocalFiles()


@cache
def _bucket_files(scheme: str) -> Files:
    from mixclimb.store.bucket import BucketFiles  # boto3 is slow to import

    return BucketFiles(scheme)


@cache
def _hub_files() -> ReadableFiles:
    from mixclimb.store.hub import HubFiles  # So is huggingface_hub, which is in the engine extra.

    return HubFiles()
