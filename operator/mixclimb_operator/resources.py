"""What a step's pod requests and is limited to, from its compute profile."""

import re
from decimal import Decimal

from mixclimb_operator.objects import Body
from mixclimb_operator.settings import Profile

_SIDES = ("requests", "limits")


def pod_resources(profile: Profile, devices: int) -> Body:
    """Builds a container's resources. What the profile fixes for a pod does not grow with its devices."""
    fixed = {name for side in _SIDES for name in profile.resources.get(side, {})}
    accelerators = {profile.device_resource: devices} if devices else {}
    resources = {}
    for side in _SIDES:
        for_one = profile.resources_per_device.get(side, {})
        grown = {name: times(amount, max(devices, 1)) for name, amount in for_one.items() if name not in fixed}
        resources[side] = grown | profile.resources.get(side, {}) | accelerators
    return resources


def group_resources(resources: Body, pods: int) -> dict[str, str]:
    """Adds up the requests of a Job's pods, from the resources of one. A limit alone is also a request."""
    requests = resources.get("limits", {}) | resources.get("requests", {})
    return {name: times(amount, pods) for name, amount in requests.items()}


def times(quantity: str | float, factor: int) -> str:
    """Multiplies one of Kubernetes' quantities, such as 500m or 1.5Gi."""
    return re.sub(r"[\d.]+", lambda number: f"{Decimal(number[0]) * factor:f}", str(quantity), count=1)
