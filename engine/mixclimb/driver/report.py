"""Keeps a round's report up to date. It is a view of the plan and no step, so it is there while the round runs."""

import fnmatch
import hashlib
import time
from collections.abc import Callable
from typing import Any, get_args

from mixclimb.api.controls import Controls, Editions, Stage
from mixclimb.api.fields import listed
from mixclimb.api.hub import HubPath, on_hub
from mixclimb.api.outcome import Findings
from mixclimb.api.report import Origins, OwnArm, RoundReport, StageCost
from mixclimb.api.resources import MixtureRound
from mixclimb.driver.budget import HOUR, device_hours
from mixclimb.errors import BadInputError
from mixclimb.plan.plan import Plan
from mixclimb.plan.setup import Setup
from mixclimb.report.blocks import ReportSection
from mixclimb.report.render import render_html, render_markdown
from mixclimb.report.sections import sections_of
from mixclimb.report.wording import counted
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import HubModel, ListedFile, PinnedFile
from mixclimb.steps.resolve import Resolved
from mixclimb.store import paths
from mixclimb.store.records import Charge
from mixclimb.store.store import Store

_WORK_PER_RENDERING = 50


class Publisher:
    """Writes a round's report to the store whenever its plan has changed."""

    def __init__(
        self, store: Store, resource: MixtureRound, seconds_apart: float, charges: Callable[[], list[Charge]]
    ) -> None:
        self._charges = charges
        self._store, self._resource, self._seconds_apart = store, resource, seconds_apart
        self._next, self._shown = 0.0, ""
        self._latest: tuple[Plan, Resolved] | None = None
        self._problem: str | None = None
        self.is_behind = False

    def publish(self, plan: Plan, inputs: Resolved) -> None:
        """Writes the report: only so often while the round runs, and at once when it ends or cannot go on."""
        is_new_problem = plan.problem not in (None, self._problem)
        if plan.problem and plan.record is None and self._latest is None and self._keep_earlier(plan.problem):
            return
        self._latest = plan, inputs
        self.is_behind = time.monotonic() < self._next and plan.outcome is None and not is_new_problem
        if not self.is_behind:
            self._write(plan, inputs, plan.problem or self._problem)

    def publish_problem(self, problem: str | None) -> None:
        """Writes into the report why the round has stopped, which only its executor knows."""
        if problem != self._problem and self._latest:
            self._write(*self._latest, problem)

    def _keep_earlier(self, problem: str) -> bool:
        """Adds an edit's early refusal to the report of an earlier run, if that has come as far as a model."""
        earlier = find_report(self._store, self._resource.metadata.name)
        if earlier is None or not (earlier.findings.bases or earlier.findings.trials):
            return False
        self._save(earlier.model_copy(update={"problem": f"{problem}. What follows was found before that edit."}))
        return True

    def _write(self, plan: Plan, inputs: Resolved, problem: str | None) -> None:
        started = time.monotonic()
        name, manifests = self._resource.metadata.name, list(filter(None, map(plan.manifest_of, plan.finished)))
        digest = plan.record.target_setup if plan.record else None
        target = next((setup for setup in plan.setups if isinstance(setup, Setup) and setup.digest == digest), None)
        report = RoundReport(
            name=name,
            working_on=list(dict.fromkeys(work.stage for work in plan.wanted.values())),
            problem=problem,
            finished=plan.outcome is not None,
            findings=plan.findings or Findings(),
            costs=stage_costs(plan, self._charges()),
            origins=Origins(
                spec=spec_as_run(self._resource.spec, plan.editions),
                own_redo={str(stage): count for stage, count in self._resource.spec.redo.items()},
                store=self._store.root,
                engines=sorted({manifest.engine for manifest in manifests}),
                devices=sorted({manifest.device for manifest in manifests}),
                inputs=identities(inputs),
            ),
            target=target.conditions if target else None,
            own_arms=_own_arms(self._store, name) if target else [],
        )
        self._save(report)
        self._problem, self.is_behind = problem, False
        now = time.monotonic()
        self._next = now + max(self._seconds_apart, _WORK_PER_RENDERING * (now - started))

    def _save(self, report: RoundReport) -> None:
        data = report.model_dump_json(indent=1)
        if (digest := hashlib.sha256(data.encode()).hexdigest()) != self._shown:
            _write_files(self._store, report, data)
        self._shown = digest


def publish_own_arm(store: Store, name: str, arm: OwnArm) -> None:
    """Adds an arm to the report of the round that it was run on. That round may have finished long ago."""
    path = paths.OWN_ARM.format(name=name, arm=arm.arm.name)
    store.files.write(store.uri(path), arm.model_dump_json().encode())
    if (report := find_report(store, name)) and arm not in report.own_arms:
        # A report of 0.1.0 does not name its target. The arm has just run on that one.
        report = report.model_copy(update={"own_arms": _own_arms(store, name), "target": report.target or arm.target})
        _write_files(store, report, report.model_dump_json(indent=1))


def _own_arms(store: Store, name: str) -> list[OwnArm]:
    found = (entry.uri.removeprefix(f"{store.root}/") for entry in store.list_changing(paths.REPORT.format(name=name)))
    own = sorted(fnmatch.filter(found, paths.OWN_ARM.format(name=name, arm="*")))
    return [arm for path in own if (arm := store.load(path, OwnArm))]


def _write_files(store: Store, report: RoundReport, data: str) -> None:
    folder = paths.REPORT.format(name=report.name)
    for file, content in report_files(report.name, sections_of(report), data).items():
        store.files.write(store.uri(f"{folder}/{file}"), content.encode())


def report_files(title: str, sections: list[ReportSection], data: str) -> dict[str, str]:
    return {
        paths.REPORT_DATA: data,
        paths.REPORT_TEXT: render_markdown(title, sections),
        paths.REPORT_PAGE: render_html(title, sections),
    }


def find_report(store: Store, name: str) -> RoundReport | None:
    return store.load(f"{paths.REPORT.format(name=name)}/{paths.REPORT_DATA}", RoundReport)


def load_report(store: Store, name: str) -> RoundReport:
    if report := find_report(store, name):
        return report
    names = sorted({entry.uri.split("/")[-2] for entry in store.files.list(store.uri(paths.REPORT.format(name="")))})
    remedy = f"it has {listed(names)}" if names else "check --store and, for a cluster, --namespace"
    raise BadInputError(f"the store {store.root} has no report of a round named {name}; {remedy}")


def spec_as_run(spec: Controls, editions: Editions) -> dict[str, Any]:
    """Returns the spec with every default, and with the stages that the command line has had done again."""
    return spec.model_dump(mode="json", exclude_none=True) | {"redo": editions}


def stage_costs(plan: Plan, charges: list[Charge]) -> list[StageCost]:
    """Adds up each stage's costs. A finished step that this name was never charged for counts as reused."""
    paid = {charge.step for charge in charges}
    costs = []
    for stage in get_args(Stage):
        steps = [step for step, of in plan.finished.items() if of == stage]
        charged = [charge for charge in charges if charge.stage == stage]
        if stage == "resolve" or not (steps or charged):
            continue
        unpaid = filter(None, (plan.manifest_of(step) for step in steps if step not in paid))
        reused = [manifest for manifest in unpaid if manifest.after not in paid]
        failed = [charge for charge in charged if charge.result not in ("succeeded", "interrupted")]
        costs.append(
            StageCost(
                stage=stage,
                steps=len(steps),
                reused=len(reused),
                hours=sum(charge.seconds for charge in charged) / HOUR,
                device_hours=device_hours(charged),
                failed_device_hours=device_hours(failed),
                saved_hours=sum(manifest.seconds for manifest in reused) / HOUR,
                saved_device_hours=sum(manifest.seconds * manifest.devices for manifest in reused) / HOUR,
            )
        )
    return costs


def identities(inputs: Resolved) -> dict[str, str]:
    """Describes the files or the model that each field led to when the round was resolved."""

    def of(found: HubModel | list[ListedFile] | dict[str, PinnedFile]) -> str:
        if isinstance(found, HubModel):
            return f"{found.name} at {found.revision}"
        digest = hashlib.sha256("".join(map(key_of, found.values() if isinstance(found, dict) else found)).encode())
        basis = "content" if isinstance(found, dict) else "listing"
        uris = [file.uri for file in found if on_hub(file.uri)] if isinstance(found, list) else []
        commits = dict.fromkeys(HubPath.of(uri)._replace(path="").uri for uri in uris)
        on_the_hub = f", with files of {', '.join(commits)}" if commits else ""
        return f"{counted(len(found), 'file')}, whose {basis} has the digest {digest.hexdigest()[:12]}{on_the_hub}"

    found = {
        "pool": inputs.pool,
        "general": inputs.general,
        **{f"evaluation.{name}": files for name, files in inputs.tasks.items()},
        "clustering.embedder": inputs.embedder and inputs.embedder.model,
        "translation.translator": inputs.translation and inputs.translation.model,
        "translation.filter": inputs.translation and inputs.translation.labels,
    }
    named = {field: of(each) for field, each in found.items() if isinstance(each, HubModel | list | dict) and each}
    for section, model in inputs.models.items():
        if model.checkpoints:
            named[f"{section}.base"] = "; ".join(map(of, model.checkpoints))
        if model.backend:
            named[f"{section}.backend"] = key_of(model.backend)[:12]
    return named
