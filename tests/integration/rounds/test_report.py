"""The report, in a real browser, and the commands that show it."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from mixclimb.api.outcome import Findings
from mixclimb.api.run_findings import MixtureOutcome, TaskScore, Trial
from mixclimb.api.translation_findings import DocumentCounts, SplitAccount, TranslationOutcome
from mixclimb.cli.summary import print_summary
from mixclimb.driver.report import load_report
from mixclimb.report.answer import answer
from mixclimb.report.render import render_html, render_markdown
from mixclimb.report.search import effects
from mixclimb.report.sections import sections_of
from tests.support.browser import chromium
from tests.support.rounds import mixclimb, tiny_round, write_jsonl, write_resource

ATTACK = '<img src=x onerror="document.title=1"></td> [a](https://example.org) `b` | *c* \x1b[2J\u202e ' + "w" * 200


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def attacked(first_run):
    """The report, with corpus text wherever any can be."""
    report = load_report(first_run[0].store, "tiny")
    text = report.model_dump_json().replace("c00", json.dumps(ATTACK)[1:-1])
    report = report.model_validate_json(text)
    marks = {"samples": [ATTACK], "keywords": [ATTACK], "domains": {ATTACK: 1}}
    clusters = [cluster.model_copy(update=marks) for cluster in report.findings.clusters]
    return report.model_copy(update={"findings": report.findings.model_copy(update={"clusters": clusters})})


def test_it_opens_with_the_answer_and_needs_no_other_file(browser, outcome):
    browser.get(Path(outcome.report).as_uri())
    (verdict,) = outcome.verdicts
    answer = browser.find_element("css selector", "section").text
    assert f"{max(outcome.selection.weights.values()):.0%}" in answer
    assert f"with a gain of {verdict.gain:.4f} ({verdict.interval[0]:.4f} to" in answer
    assert [each.text for each in browser.find_elements("css selector", "h2")] == [
        "The answer",
        "Arms",
        "Tasks",
        "Proxy and target",
        "The mixture",
        "The arms' weights",
        "The clusters",
        "The search",
        "Predicted and measured",
        "Which clusters help which tasks",
        "Loss curves",
        "Tokens",
        "Cost",
        "To reproduce it",
    ]
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert not browser.get_log("browser")


@pytest.mark.parametrize("width", [1400, 360])
def test_corpus_text_stays_text_and_the_page_fits(browser, attacked, tmp_path, width):
    (page := tmp_path / "index.html").write_text(render_html("tiny", sections_of(attacked)))
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get(page.as_uri())
    browser.execute_script("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert not browser.find_elements("css selector", "img, script, a:not([href^='#'])")
    assert browser.find_element("css selector", "blockquote").text.startswith(ATTACK[:70])
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    astray = """return [...document.querySelectorAll('circle')].filter(dot => {
        const box = dot.closest('figure').getBoundingClientRect(), at = dot.getBoundingClientRect();
        const x = at.x + at.width / 2, y = at.y + at.height / 2;
        return !(at.width > 0 && x > box.left && x < box.right && y > box.top && y < box.bottom) }).length"""
    assert browser.execute_script(astray) == 0


def test_no_table_is_cut_off_on_a_phone(browser, outcome):
    metrics = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get(Path(outcome.report).as_uri())
    cut = "return [...document.querySelectorAll('.scroll')].filter(each => each.scrollWidth > each.clientWidth)"
    assert not [each.text for each in browser.execute_script(cut)]


def test_corpus_text_stays_text_in_markdown_and_on_a_terminal(attacked, outcome, capsys):
    page = MarkdownIt("commonmark").enable("table").render(text := render_markdown("tiny", sections_of(attacked)))
    assert not [tag for tag in ("<img", "<a ", "<em>", "<code>b") if tag in page]
    assert "[a](https://example.org) `b` | *c*" in page
    print_summary(outcome.model_copy(update=dict(attacked.findings)), ran=0, reused=0)
    assert not {"\x1b", "\u202e"} & set(text + capsys.readouterr().out)


def test_a_running_round_has_a_report_that_claims_nothing(inline, corpus):
    inline.run(tiny_round(corpus, "longer", search={"iterations": [3, 2]}), until="propose")
    inline.plan(tiny_round(corpus, "longer", search={"iterations": [3, 2]}))
    text = Path(inline.store.uri("reports/longer/report.md")).read_text()
    assert "has not finished" in text
    assert "proxy runs so far" in text
    assert "beat" not in text


def test_the_spec_in_the_report_gives_the_same_round(inline, outcome, tmp_path):
    text = Path(outcome.report).with_name("report.md").read_text()
    (file := tmp_path / "round.yaml").write_text(text.split("```")[1])
    again = json.loads(mixclimb("run", file, "--store", inline.store.root, "--json").stdout)
    assert (again["steps"]["ran"], again["selection"]["weights"]) == (0, outcome.selection.weights)


def test_report_fetches_by_name_and_compares(inline, corpus, tmp_path):
    inline.run(tiny_round(corpus, "other", target={"seeds": 1}))
    store, options = ("--store", inline.store.root), {"cwd": tmp_path, "env": os.environ | {"COLUMNS": "200"}}
    assert "The chosen mixture" in mixclimb("report", "tiny", *store, **options).stdout
    assert sorted(path.name for path in (tmp_path / "tiny-report").iterdir()) == [
        "index.html",
        "report.json",
        "report.md",
    ]
    compared = mixclimb("report", "tiny", "other", *store, **options).stdout
    assert ["spec.target.seeds", "2", "1"] in [line.split() for line in compared.splitlines()]
    assert "differ in 0.0% of the mixture" in compared
    missing = mixclimb("report", "nobody", *store, **options)
    assert (missing.returncode, missing.stderr.strip().endswith("it has other, tiny")) == (2, True)
    (tmp_path / "report.md").write_text("mine")
    assert mixclimb("report", "tiny", *store, "--output", ".", **options).returncode == 2
    assert (tmp_path / "report.md").read_text() == "mine"


def test_the_spec_in_the_report_reuses_what_was_done_again(inline, corpus):
    done = inline.run(tiny_round(corpus), redo=["arms"])
    spec = Path(done.report).with_name("report.md").read_text().split("```")[1]
    assert not inline.plan(YAML(typ="safe").load(spec)).wanted


def test_a_round_that_stopped_says_why(inline, corpus, tmp_path):
    document = tiny_round(corpus, "stopped")
    document["spec"]["pool"]["uri"] = str(
        write_jsonl(tmp_path / "a.jsonl", [{"text": "a", "source": "b"}] * 2000 + [{"text": 5}])
    )
    result = mixclimb("run", write_resource(tmp_path, document), "--store", inline.store.root)
    opening = next(answer(load_report(inline.store, "stopped"))).text
    assert (result.returncode, "has stopped" in opening, "a.jsonl" in opening) == (2, True, True)


def test_the_answer_promises_only_what_the_verdicts_support(first_run):
    report = load_report(first_run[0].store, "tiny")

    def said(**changes):
        verdicts = [verdict.model_copy(update=changes) for verdict in report.findings.verdicts]
        findings = report.findings.model_copy(update={"verdicts": verdicts})
        return " ".join(each.text for each in answer(report.model_copy(update={"findings": findings})))

    assert "less than 5%" in said()
    assert "less than 5%" not in said(shares_examples=True) + said(interval=None)
    assert "One seed gives no interval" in said(interval=None)


@pytest.mark.parametrize(("count", "rest"), [(3, None), (10, "70%"), (400, "100%")])
def test_the_answer_accounts_for_the_whole_mixture(first_run, outcome, count, rest):
    clusters = [outcome.clusters[0].model_copy(update={"name": f"k{number}"}) for number in range(count)]
    selection = outcome.selection.model_copy(update={"weights": {each.name: 1 / count for each in clusters}})
    findings = Findings(clusters=clusters, selection=selection)
    opening = next(answer(load_report(first_run[0].store, "tiny").model_copy(update={"findings": findings}))).text
    assert "% k0" in opening
    assert f"The other {rest} " in opening if rest else "The other" not in opening


def test_effects_do_not_mix_losses_with_accuracies(outcome):
    def trial(weights, loss):
        scores = [TaskScore(name="exam", loss=loss, centred=weights[0])]
        return Trial(
            name="a", iteration=0, weights=dict(zip(outcome.shares, weights, strict=True)), loss=0, tasks=scores
        )

    mixtures = np.random.default_rng(0).dirichlet(np.ones(3), 12).tolist()
    trials = [trial(weights, 5.0 if weights[0] > 0.3 else None) for weights in mixtures]
    helpful = next(effects(Findings(clusters=outcome.clusters, trials=trials))).rows[0][1]
    assert float(helpful.text) == pytest.approx(0.1 * (1 - np.mean(mixtures, axis=0)[0]), abs=1e-4)


def test_the_summary_of_an_arm_or_a_translation_says_what_was_left_out(outcome, capsys):
    data, arm = outcome.pool.model_copy(update={"damaged_files": 2}), outcome.arms[0]
    print_summary(MixtureOutcome(loss=arm.loss, runs=arm.runs, protocol="", data=data), ran=0, reused=0)
    counts = DocumentCounts(read=1, kept=1, filtered=0, quarantined=0)
    split = SplitAccount(threshold=None, documents=counts, tokens=1, clusters=[], moved=0)
    translated = TranslationOutcome.model_construct(
        documents=counts, reasons={}, quarantine=[], source=data, splits=[split], quality=None
    )
    print_summary(translated, ran=0, reused=0)
    assert capsys.readouterr().out.count("2 damaged ends of files") == 2
