"""What is known of the steps' results, so that the store is asked about each once, and about many at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from mixclimb.store import paths
from mixclimb.store.files import Entry
from mixclimb.store.records import Manifest
from mixclimb.store.store import Store
from mixclimb.store.traffic import FILES_WORTH_A_REQUEST, in_parallel

_MANIFESTS_IN_A_BATCH = 512
_FEWEST_LISTED_TOGETHER, _MOST_IN_ONE_LISTING = 4, 256


class Manifests:
    """Remembers what the store said about each step. A result never changes, so only absence goes stale."""

    def __init__(self, store: Store, after_a_batch: Callable[[], object] = lambda: None) -> None:
        """`after_a_batch` is called now and then during a long `read`, so that its progress can be saved."""
        self.store, self._after_a_batch = store, after_a_batch
        self._known: dict[str, Manifest | None] = {}

    def __contains__(self, step: str) -> bool:
        return step in self._known

    @property
    def present(self) -> list[Manifest]:
        return list(filter(None, self._known.copy().values()))

    def get(self, step: str) -> Manifest | None:
        with suppress(KeyError):
            return self._known[step]
        return self.refresh(step)

    def read(self, steps: Iterable[str]) -> None:
        """Asks the store, in parallel, about those of the steps that it has not been asked about."""
        unknown = [step for step in dict.fromkeys(steps) if step not in self._known]
        listings = in_parallel(lambda group: self._list_together(*group), _by_prefix(unknown).items())
        published = {step: entries for listing in listings for step, entries in listing.items()}
        for start in range(0, len(unknown), _MANIFESTS_IN_A_BATCH):
            in_parallel(partial(self._read, published), unknown[start : start + _MANIFESTS_IN_A_BATCH])
            self._after_a_batch()

    def refresh(self, step: str) -> Manifest | None:
        if manifest := self._known.get(step) or self.store.manifest(step):
            self._known[step] = manifest
        # Another thread may have found it in the meantime.
        return self._known.setdefault(step, None)

    def learn(self, manifest: Manifest) -> None:
        self._known[manifest.step] = self._known.get(manifest.step) or manifest

    def assume_absent(self, step: str) -> None:
        self._known.setdefault(step, None)

    def forget(self, steps: list[str]) -> None:
        """Drops results that `gc` has deleted."""
        self._known.update(dict.fromkeys(steps))

    def doubt(self, is_doubtful: Callable[[str], bool]) -> None:
        """Has the store asked again about some steps, when they are next needed."""
        for step in filter(is_doubtful, self._known.copy()):
            self._known.pop(step, None)

    def _read(self, published: dict[str, list[Entry]], step: str) -> None:
        if step not in published:
            self.refresh(step)
        elif manifest := self.store.first_manifest(published[step]):
            self.learn(manifest)
        else:
            self.assume_absent(step)

    def _list_together(self, prefix: str, steps: list[str]) -> dict[str, list[Entry]]:
        """Finds each step's manifests in one listing. It gives up if there are too many other files under `prefix`."""
        if len(steps) < _FEWEST_LISTED_TOGETHER:
            return {}
        folder, enough = self.store.uri(paths.STEPS), FILES_WORTH_A_REQUEST * len(steps)
        if len(entries := self.store.files.list(folder, prefix, enough)) >= enough:
            return {}
        published: dict[str, list[Entry]] = {step: [] for step in steps}
        for entry in entries:
            step, _, path = entry.uri.removeprefix(f"{folder}/").partition("/")
            if step in published and path.startswith("manifests/"):
                published[step].append(entry)
        return published


def _by_prefix(steps: list[str]) -> dict[str, list[str]]:
    """Groups steps by their kind and, if they are many, by the first digit of their key."""
    counts, groups = Counter(step.partition("-")[0] for step in steps), defaultdict(list)
    for step in steps:
        kind, _, key = step.partition("-")
        groups[f"{kind}-{key[0] if counts[kind] > _MOST_IN_ONE_LISTING else ''}"].append(step)
    return groups
