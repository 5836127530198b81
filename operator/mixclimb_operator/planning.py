"""Plans one custom resource against its namespace's store."""

from collections.abc import Callable, Mapping

from mixclimb.api.load import parse_resource
from mixclimb.api.parts import StandaloneSpec, computes_of, models_of, standalone_spec
from mixclimb.api.resources import RoundSpec
from mixclimb.api.training import Compute
from mixclimb.driver.planner import Inputs, Planner
from mixclimb.driver.records import NotReadyError, Recorder, arm_checkpoints, load_setup
from mixclimb.plan.memory import refuse_too_large, workloads_to_come
from mixclimb.plan.plan import Plan
from mixclimb.steps.resolve import Resolve, Resolved
from mixclimb.store.manifests import Manifests
from mixclimb.train.memory import GIB
from mixclimb_operator.families import Family
from mixclimb_operator.objects import Custom
from mixclimb_operator.settings import Settings

_SECONDS_BETWEEN_REPORTS = 30


class ClusterPlanner:
    """Plans a resource whose inputs a Job lists, or its round has fixed. It lives as long as one request does."""

    def __init__(self, resource: Custom, family: Family, settings: Settings, is_pending: Callable[[str], bool]) -> None:
        """`is_pending` tells whether the namespace has an unfinished TargetArm of a name."""
        document = {field: resource.body[field] for field in ("apiVersion", "kind", "spec")}
        self.request, self._store, self._family = resource.request, family.store, family
        self._resource, self._settings = parse_resource(document | {"metadata": {"name": resource.name}}), settings
        self._is_pending = is_pending
        self._resolved: Resolved | None = None
        if spec := standalone_spec(self._resource):
            unlimited = spec.model_copy(update={"budget": None}) if isinstance(spec, RoundSpec) else spec
            # A Job resolves, so that no resource can make the operator itself read a path or call a host.
            step = Resolve(request=resource.listing, name=resource.name, spec=unlimited)
            self._resolving = (step, self._check_spec(spec))
        # A round claims the steps of its own children.
        if resource.is_root:
            self._store.check()
            recorder = Recorder(
                self._store, self._resource, _SECONDS_BETWEEN_REPORTS, family.charges, family.saved_setups
            )
            self._planner = Planner.resuming(self._resource, self._store, recorder)
        else:
            self._planner = Planner(self._resource)
        self.report_problem = self._planner.report_problem

    @property
    def report_is_due_in(self) -> float | None:
        publisher = self._planner.recorder.publisher if self._planner.recorder else None
        return _SECONDS_BETWEEN_REPORTS if publisher and publisher.is_behind else None

    def plan(self, manifests: Manifests, failures: Mapping[str, str]) -> Plan:
        plan = self._planner.plan(manifests, self._inputs, failures)
        for field, (compute, workload) in workloads_to_come(plan).items():
            memory = self._settings.profile_for(self._family.root.namespace, compute).device_memory_gib * GIB
            refuse_too_large(field, workload, compute.ranks, int(memory), "by its profile's deviceMemoryGib")
        return plan

    def _inputs(self, plan: Plan) -> Inputs | None:
        if standalone_spec(self._resource):
            return self._resolve(plan)
        setup = load_setup(self._store, self._resource, self._family.load_setup)
        self._settings.profile_for(self._family.root.namespace, setup.compute, "the round's compute")
        return setup

    def _resolve(self, plan: Plan) -> Resolved | None:
        step, compute = self._resolving
        if self._resolved:
            plan.finished[step.id] = "resolve"
        elif done := plan.need(step, "resolve", compute):
            self._resolved = done.results
        else:
            self._wait_for_bases(step.spec)
        return self._resolved

    def _wait_for_bases(self, spec: StandaloneSpec) -> None:
        """Raises until each arm that is a base has finished: the store may hold its checkpoints of before an edit."""
        for name in filter(None, (model.base.arm for model in models_of(spec).values())):
            if self._is_pending(name):
                raise NotReadyError(f"its base, the TargetArm {name}, has yet to finish")
            arm_checkpoints(self._store, name)

    def _check_spec(self, spec: StandaloneSpec) -> Compute:
        """Returns where to resolve it: in the image that has its trainer, if that is not the built-in one."""
        for field, compute in computes_of(spec).items():
            self._settings.profile_for(self._family.root.namespace, compute, field)
        models = models_of(spec).values()
        return next((each.compute.without_devices for each in models if each.backend != "builtin"), Compute())
