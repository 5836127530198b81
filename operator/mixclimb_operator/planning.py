"""Plans one custom resource against its namespace's store."""

from mixclimb.api.fields import listed
from mixclimb.api.load import parse_resource
from mixclimb.api.resources import ArmSpec, RoundSpec, TranslationShard, in_the_words_of, whole_spec
from mixclimb.api.support import refuse_unsupported
from mixclimb.api.training import Compute
from mixclimb.errors import BadInputError
from mixclimb.plan.board import Board
from mixclimb.plan.data_steps import Resolve
from mixclimb.plan.records import Recorder, arm_checkpoints, load_setup
from mixclimb.plan.resources import plan_resource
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
        if spec := whole_spec(resource):
            compute = self._check_spec(spec)
            # A Job resolves, so that no resource can make the operator itself read a path or call a host.
            if resolved := board.need(Resolve(request=self.request, spec=spec), "resolve", compute):
                plan_resource(board, resource, resolved.results)
            self._recorder.save(board, resolved.results if resolved else None)
            return board
        setup = load_setup(self.store, resource)
        self._check_compute("the round's compute", setup.compute)
        plan_resource(board, resource, setup)
        # A round claims the steps of its own children.
        if self._document["spec"].get("setup") is None:
            self._recorder.save(board, setup)
        return board

    def _check_spec(self, spec: RoundSpec | ArmSpec) -> Compute:
        """Returns where to resolve it: in the image that has its trainer, if that is not the built-in one."""
        whole = spec if isinstance(spec, RoundSpec) else spec.as_round()
        with in_the_words_of(spec):
            for name, section in {"clustering": whole.clustering, **whole.models}.items():
                if section:
                    self._check_compute(f"spec.{name}.compute", section.compute)
        for model in whole.models.values():
            if model.base.arm:
                arm_checkpoints(self.store, model.base.arm)
        return next(
            (each.compute.without_devices for each in whole.models.values() if each.backend != "builtin"), Compute()
        )

    def _check_compute(self, field: str, compute: Compute) -> None:
        name, profiles = compute.profile or DEFAULT_PROFILE, self._settings.profiles
        if name not in profiles:
            raise BadInputError(
                f"{field}.profile: this installation has no profile named {name}, only {listed(list(profiles))}"
            )
        if compute.devices and not profiles[name].device_resource:
            raise BadInputError(f"{field}.devices: the profile {name} has no deviceResource; name one that has")
