"""Every path in a store, as a template for `str.format`. docs/store.md says what each holds."""

import re

STEPS = "steps"
STEP = "steps/{step}"
ATTEMPT = "steps/{step}/{attempt}"
MANIFESTS = "steps/{step}/manifests"
MANIFEST = "steps/{step}/manifests/{attempt}.json"
ORDER = "steps/{step}/order.json"
HEARTBEAT = "steps/{step}/pulse.json"
SIGN_OF_LIFE = "steps/{step}/alive"
SNAPSHOTS = "steps/{step}/snapshots"
JOURNAL = "steps/journal-{key}"
LEDGER = "ledger/{step}"
ACCOUNT = "accounts/{account}"
MEMORIES = "memories"
MEMORY = "memories/{account}.json"
CLAIMS = "claims"
OWN_CLAIMS = "claims/{account}"
CLAIM = "claims/{kind}/{name}/{key}.json"
STARTING, DELETING = "starting", "deleting"
SETUPS = "setups"
SETUP = "setups/{digest}.json"
ROUND = "rounds/{name}.json"
ARM = "arms/{name}.json"
EDITIONS = "editions/{kind}/{name}.json"
REPORT = "reports/{name}"
REPORT_PAGE, REPORT_TEXT, REPORT_DATA = "index.html", "report.md", "report.json"
OWN_ARM = "reports/{name}/arm-{arm}.json"
TRANSLATION = "translations/{key}"
EXPORT = "exports/{key}"
TOKENS = "tokens/{key}"
RECEIPT = "receipts/{folder}/{part}.json"
SERVER = "servers/{use}"
COMMAND = "commands/{key}.json"
CPU_PRECISION = "precision.json"
PREFLIGHT = "preflight"

RESULT_FOLDER = re.compile(r"(?:steps/[a-z]+-|translations/|exports/|tokens/)[0-9a-f]{32}")
"""The folder of a step, a translation, an export or one tokenizer's tokens, as a claim names it."""
COLLECTED_FOLDERS = ("steps", "setups", "rounds", "arms", "reports", "translations", "exports", "tokens")
COLLECTED = re.compile(
    rf"{RESULT_FOLDER.pattern}/.+|setups/[0-9a-f]{{64}}\.json|(rounds|arms)/[-a-z0-9.]+\.json"
    r"|reports/[-a-z0-9.]+/(index\.html|report\.(md|json)|arm-[-a-z0-9.]+\.json)"
)
"""The files that `gc` may delete."""


def is_manifest(path: str) -> bool:
    return "/manifests/" in path


def refers_to_files(path: str) -> bool:
    return is_manifest(path) or path.startswith(("rounds/", "arms/", "setups/", "memories/"))
