"""Plans one custom resource against its namespace's store."""

from mixclimb.api.load import parse_resource
from mixclimb.api.resources import MixtureRound, ProxyExperiment, RoundSpec, TargetArm
from mixclimb.api.support import refuse_unsupported
from mixclimb.errors import BadInputError
from mixclimb.plan.board import Board
from mixclimb.plan.data_steps import Resolve
from mixclimb.plan.records import Recorder, load_setup
from mixclimb.plan.round import plan_round
from mixclimb.plan.runs import plan_mixture
from mixclimb.store.store import Manifests, Store
from mixclimb_operator.objects import Custom
from mixclimb_operator.settings import Settings


class Planner:
    """It lives as long as one request does, only to save reading finished steps again."""

    def __init__(self, resource: Custom, settings: Settings) -> None:
        self.request = resource.request
        self.store = Store(settings.store_of(resource.key.namespace))
        self.manifests = Manifests(self.store)
        self._recorder = Recorder(self.store, resource.name)
        self._document = {field: resource.body[field] for field in ("apiVersion", "kind", "spec")}
        self._document["metadata"] = {"name": resource.name}
        self._settings = settings

    def plan(self) -> Board:
        resource = parse_resource(self._document)
        refuse_unsupported(resource)
        self.manifests.forget_absences()
        board = Board(self.manifests.get, self.store.root)
        if isinstance(resource, MixtureRound):
            self._check_profiles(resource.spec)
            # A Job resolves, so that no resource can make the operator itself read a path or call a host.
            if resolved := board.need(Resolve(request=self.request, spec=resource.spec), "resolve"):
                plan_round(board, resource.metadata.name, resource.spec, resolved.results)
                self._recorder.save(board)
        else:
            assert isinstance(resource, ProxyExperiment | TargetArm)
            setup = load_setup(self.store, resource)
            self._check_profile("the round's compute.profile", setup.profile)
            board.outcome = plan_mixture(board, resource.kind, setup, resource.spec.weights or {})
        return board

    def _check_profiles(self, spec: RoundSpec) -> None:
        for name, section in (("clustering", spec.clustering), ("proxy", spec.proxy), ("target", spec.target)):
            self._check_profile(f"spec.{name}.compute.profile", section.compute.profile if section else None)

    def _check_profile(self, field: str, profile: str | None) -> None:
        if profile is not None and profile not in self._settings.profiles:
            offered = ", ".join(self._settings.profiles)
            raise BadInputError(f"{field}: this installation has no profile named {profile}; it has {offered}")
