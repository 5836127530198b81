"""The step that lists and checks what a resource reads outside the store."""

from mixclimb.run.resolve.first_code import record_first_code
from mixclimb.run.resolve.inputs import resolve_inputs
from mixclimb.run.resolve.precision import record_cpu_precision
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.resolve import Resolve, Resolved


def resolve(step: Resolve, workspace: Workspace) -> Resolved:
    record_cpu_precision(workspace.store)
    inputs = resolve_inputs(step.spec, step.name, workspace.store, folder=None)
    record_first_code(inputs, workspace.store)
    return inputs
