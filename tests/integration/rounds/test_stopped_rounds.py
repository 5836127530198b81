"""What a round that is refused, fails or is killed leaves in its store."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from mixclimb.driver.report import load_report
from mixclimb.errors import BadInputError
from mixclimb.plan.setup import RoundRecord
from mixclimb.store import paths
from tests.support.rounds import MIXCLIMB, mixclimb, tiny_round, write_resource
from tests.support.servers import eventually


def test_a_late_refusal_keeps_the_findings_the_record_and_the_claim(inline, corpus, outcome):
    tokens = int(0.8 * sum(cluster.tokens for cluster in outcome.clusters))
    with pytest.raises(BadInputError, match="the chosen mixture needs") as refusal:
        inline.plan(tiny_round(corpus, "new", export={"tokens": tokens, "general": False}))
    report = load_report(inline.store, "new")
    assert (report.problem, report.finished) == (str(refusal.value), False)
    assert (report.findings.selection, report.findings.verdicts) == (outcome.selection, outcome.verdicts)
    assert len(inline.store.load(paths.ROUND.format(name="new"), RoundRecord).history.runs) == len(outcome.trials)
    claims = {claim.name: claim for claim in inline.store.claims().values()}
    assert {path for path in claims["tiny"].paths if path.startswith("steps/")} <= set(claims["new"].paths)

    inline.plan(tiny_round(corpus, "new"))
    assert load_report(inline.store, "new").problem is None


@pytest.mark.parametrize("name", ["tiny", "new"])
def test_an_early_refusal_keeps_its_clusters_and_whatever_its_name_had_found(inline, corpus, outcome, name):
    with pytest.raises(BadInputError, match=r"spec\.export\.tokens needs") as refusal:
        inline.plan(tiny_round(corpus, name, export={"tokens": "1M"}))
    report = load_report(inline.store, name)
    assert str(refusal.value) in report.problem
    assert report.findings.clusters == outcome.clusters
    assert report.findings.trials == (outcome.trials if name == "tiny" else [])


def test_a_step_that_fails_leaves_a_report_of_all_before_it(inline, corpus, outcome, tmp_path):
    for tokenizer in Path(inline.store.root).glob("steps/tokenizer-*/*/tokenizer.json"):
        tokenizer.write_text("damaged")
    file = write_resource(tmp_path, tiny_round(corpus, "new", export={"tokens": 30_000}))
    result = mixclimb("run", file, "--store", inline.store.root, "--workers", "1")
    report = load_report(inline.store, "new")
    assert result.returncode
    assert "tokenizer.json" in report.problem
    assert report.findings.clusters == outcome.clusters


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGKILL, -9)])
def test_a_run_that_is_stopped_is_charged_once(inline, corpus, tmp_path, number, status):
    file = write_resource(tmp_path, tiny_round(corpus, "new", proxy={"tokens": 9216}))
    command = [MIXCLIMB, "run", file, "--store", inline.store.root, "--workers", "1"]

    def charges():
        return inline.store.charges("MixtureRound/new")

    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as run:
        (first,) = eventually(charges, pause=0.01)
        seen = time.monotonic()
        if number == signal.SIGKILL:
            eventually(lambda: sum(charge.seconds for charge in charges()) > 1)
        run.send_signal(number)
        worked, messages = time.monotonic() - seen, run.communicate()[1]
    assert run.returncode == status
    assert worked - 3 < sum(charge.seconds for charge in charges()) < time.monotonic() - seen + 1
    if number != signal.SIGKILL:
        assert "run the same command to resume" in messages
        assert len(inline.store.files.list(inline.store.uri("accounts"))) == len(charges())
        assert charges()[0].attempt == first.attempt
        assert not list(Path(tmp_path).glob("mixclimb-*"))
