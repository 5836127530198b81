"""Plans one custom resource against its namespace's store."""

from mixclimb.api.fields import listed
from mixclimb.api.load import parse_resource
from mixclimb.api.resources import MixtureRound, TranslationShard
from mixclimb.api.support import refuse_unsupported
from mixclimb.api.training import Compute
from mixclimb.errors import BadInputError
from mixclimb.plan.board import Board
from mixclimb.plan.data_steps import Resolve
from mixclimb.plan.records import Recorder, load_setup
from mixclimb.plan.round import plan_round
from mixclimb.plan.runs import plan_mixture
from mixclimb.store.store import Manifests, Store
from mixclimb_operator.objects import Custom
from mixclimb_operator.settings import DEFAULT_PROFILE, Settings


class Planner:
    """It lives as long as one request does, only to save reading finished steps again."""

    def __init__(self, resource: Custom, settings: Settings) -> None:
        self.request = resource.request
        self.store = Store(settings.store_of(resource.key.namespace))
        self.manifests = Manifests(self.store)
        document = {field: resource.body[field] for field in ("apiVersion", "kind", "spec")}
        self._document = document | {"metadata": {"name": resource.name}}
        self._settings = settings
        self._recorder: Recorder | None = None

    def plan(self) -> Board:
        resource = parse_resource(self._document)
        refuse_unsupported(resource)
        assert not isinstance(resource, TranslationShard)
        if self._recorder is None:
            self.store.check()
            self._recorder = Recorder(self.store, resource)
        self.manifests.forget_absences()
        board = Board(self.manifests.get, self.store.root)
        if isinstance(resource, MixtureRound):
            for name in ("clustering", "proxy", "target"):
                if section := getattr(resource.spec, name):
                    self._check_compute(f"spec.{name}.compute", section.compute)
            # A Job resolves, so that no resource can make the operator itself read a path or call a host.
            if resolved := board.need(Resolve(request=self.request, spec=resource.spec), "resolve"):
                plan_round(board, resource.metadata.name, resource.spec, resolved.results)
            self._recorder.save(board)
            return board
        setup = load_setup(self.store, resource)
        self._check_compute("the round's compute", setup.compute)
        board.outcome = plan_mixture(board, resource.kind, setup, resource.spec.weights or {})
        # A round claims the steps of its own children.
        if resource.spec.setup is None:
            self._recorder.save(board, setup)
        return board

    def _check_compute(self, field: str, compute: Compute) -> None:
        name, profiles = compute.profile or DEFAULT_PROFILE, self._settings.profiles
        if name not in profiles:
            raise BadInputError(
                f"{field}.profile: this installation has no profile named {name}, only {listed(list(profiles))}"
            )
        if compute.devices and not profiles[name].device_resource:
            raise BadInputError(f"{field}.devices: the profile {name} has no deviceResource; name one that has")
