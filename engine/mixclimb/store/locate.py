"""Chooses between this machine and a bucket, by URI."""

from functools import cache

from mixclimb.api.fields import in_bucket
from mixclimb.store.files import Files
from mixclimb.store.folder import LocalFiles


def files_at(uri: str) -> Files:
    return _bucket_files(uri.partition("://")[0]) if in_bucket(uri) else LocalFiles()


@cache
def _bucket_files(scheme: str) -> Files:
    from mixclimb.store.bucket import BucketFiles  # boto3 is slow to import

    return BucketFiles(scheme)
