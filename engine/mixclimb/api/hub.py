"""The URIs of data sets on the Hugging Face hub."""

import re
from typing import NamedTuple, Self
from urllib.parse import unquote

from mixclimb.errors import BadInputError

HUB_FORM = "hf://datasets/OWNER/NAME/PATH"
HUB_PATTERN = r"^hf://datasets/[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+(@[^/]|/|$)"
"""For schemas, the start of such a URI."""

# As in huggingface_hub, only two kinds of revision may have a slash that is not written as %2F.
_PARTS = re.compile(
    r"hf://datasets/(?P<repository>[^/]+/[^/@]+)(@(?P<revision>refs/convert/[\w.-]+|refs/pr/\d+|[^/]+))?(/(?P<path>.*))?",
    re.DOTALL,
)


class HubPath(NamedTuple):
    """A file, folder or glob in a data set on the hub."""

    repository: str
    revision: str | None
    path: str

    @classmethod
    def of(cls, uri: str) -> Self:
        if not (re.match(HUB_PATTERN, uri) and (found := _PARTS.fullmatch(uri))):
            raise BadInputError(f"{uri} is not of the form {HUB_FORM}, in which NAME may end in @REVISION")
        revision = found["revision"] and unquote(found["revision"])
        return cls(found["repository"], revision, (found["path"] or "").strip("/"))

    @property
    def uri(self) -> str:
        revision = f"@{self.revision.replace('/', '%2F')}" if self.revision else ""
        return f"hf://datasets/{self.repository}{revision}/{self.path}".rstrip("/")


def on_hub(uri: str) -> bool:
    return uri.startswith("hf://")


def without_revision(uri: str) -> str:
    """Returns a URI on the hub without its revision, and any other as it is."""
    return HubPath.of(uri)._replace(revision=None).uri if on_hub(uri) else uri
