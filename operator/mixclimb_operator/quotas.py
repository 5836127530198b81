"""Makes room in a namespace's quota on objects, in which finished Jobs count for as long as they are kept."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from mixclimb_operator.api_server import ApiError, ApiServer, OutdatedError
from mixclimb_operator.objects import RECORDED_LABEL, Object

_EXCEEDED = "exceeded quota"


@contextmanager
def making_room(api: ApiServer, namespace: str, refused: Callable[[str], None]) -> Iterator[None]:
    """If a quota refuses an object in the block, deletes finished Jobs, and passes the refusal to `refused`."""
    try:
        yield
    except ApiError as error:
        _, exceeded, which = str(error).partition(_EXCEEDED)
        if not exceeded:
            raise
        _delete_finished_jobs(api, namespace)
        refused(exceeded + which)


def _delete_finished_jobs(api: ApiServer, namespace: str) -> None:
    """Deletes a page of Jobs that are in the ledger. Those that failed go last, since their logs may be wanted."""
    for selector in (f"{RECORDED_LABEL}=succeeded", RECORDED_LABEL):
        page, _ = next(api.pages("Job", namespace, labelSelector=selector))
        for body in page:
            with suppress(OutdatedError):
                api.delete(Object(body), if_unchanged=False)
        if page:
            return
