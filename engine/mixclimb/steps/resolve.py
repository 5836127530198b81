"""The step that lists and checks what a resource reads outside the store."""

from mixclimb.api.fields import Record
from mixclimb.api.parts import StandaloneSpec
from mixclimb.api.training import Precision
from mixclimb.environment import JUDGE_KEY_VARIABLE, TRANSLATOR_KEY_VARIABLE
from mixclimb.steps.assemble import TranslationFolder
from mixclimb.steps.base import Step
from mixclimb.steps.deliver import ExportFolder, StoredExport
from mixclimb.steps.kept import Keepable
from mixclimb.steps.refs import BackendRef, EmbedderRef, HubModel, ListedFile, PinnedFile, Precisions
from mixclimb.steps.search import History
from mixclimb.steps.translate import ObservedWeights
from mixclimb.store.records import Stored


class CpuPrecision(Stored):
    """What the built-in trainer computes in on CPUs, unless a spec says otherwise. A store's first run settles it."""

    precision: Precision


class ModelInputs(Record):
    checkpoints: list[HubModel | list[ListedFile]]
    """The base's checkpoints: none for a preset, and one for each seed of an arm."""
    backend: BackendRef | None
    precisions: Precisions | None = None


class TranslationInputs(Record):
    model: HubModel | dict[str, PinnedFile] | None
    """The translator's model, or None for one that is served."""
    labels: list[ListedFile]
    outlet: TranslationFolder
    """The output folder."""
    translator_weights: str | None = None
    """What marks a server's weights in keys."""
    judge_weights: str | None = None
    sightings: list[ObservedWeights] = []


class Resolved(Record):
    """The identity of everything outside that a round reads."""

    looked: str
    """An id that differs at each resolve. It keys the steps that read what cannot be listed beforehand."""
    pool: list[ListedFile]
    """With named sources, the files of all, each named SOURCE/PATH."""
    general: list[ListedFile] = []
    tasks: dict[str, list[ListedFile]] = {}
    """Each task's files, by its name."""
    harness: str | None = None
    """The version of the evaluation harness, if a task uses it."""
    models: dict[str, ModelInputs] = {}
    embedder: EmbedderRef | None = None
    histories: list[History] = []
    kept: Keepable | None = None
    """What the round that `spec.keep` names has left."""
    listings: list[str] = []
    """A digest of each corpus's listing, with the columns that its files were found to have."""
    destination: ExportFolder | None = None
    stored_exports: dict[str, StoredExport] = {}
    """The finished exports in the store, by step and attempt."""
    export_tokenizer: HubModel | list[ListedFile] | None = None
    translation: TranslationInputs | None = None

    def files_of(self, source: str) -> list[ListedFile]:
        """Returns the files of one of the pool's named sources, each named by its path within the source."""
        own = (file for file in self.pool if file.name.startswith(f"{source}/"))
        return [file.model_copy(update={"name": file.name.partition("/")[2]}) for file in own]


class Resolve(Step[Resolved]):
    """Lists and checks what a round reads. The outside may have changed, so each request resolves anew."""

    secrets = (TRANSLATOR_KEY_VARIABLE, JUDGE_KEY_VARIABLE)

    request: str
    name: str
    spec: StandaloneSpec
