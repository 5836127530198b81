"""`mixclimb schema`."""

import json


def schema() -> None:
    """Prints a JSON Schema of the resources, which gives an editor completion."""
    from mixclimb.api.reference import json_schema

    print(json.dumps(json_schema(), indent=1))
