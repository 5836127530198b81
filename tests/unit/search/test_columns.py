"""Which columns of a table are weights and which are scores, where no prefix says so."""

import numpy as np
import pytest

from mixclimb.errors import BadInputError
from mixclimb.search.metric_columns import chosen_metrics
from mixclimb.search.tables import read_runs

RUNS = np.arange(8)
WEIGHTS = {
    "web": [0.6, 0.2, 0.1, 0.3, 0.8, 0.1, 0.4, 0.25],
    "code": [0.3, 0.2, 0.8, 0.3, 0.05, 0.1, 0.5, 0.05],
    "maths": [0.1, 0.6, 0.1, 0.4, 0.15, 0.8, 0.1, 0.7],
}
ROUNDED_DOWN = {name: np.array(cells) - 0.001 for name, cells in WEIGHTS.items()}
LOSS = 3.01 + RUNS / 10
TRACKED = {
    "W&B": {
        "Name": [f"run-{run}" for run in RUNS],
        "State": "finished",
        "Created": "2026-05-01T12:00:00.000Z",
        "Runtime": 3600 + RUNS,
        "Commit": "3fa9c0d",
        "_step": 1000,
        "_timestamp": 1.7e9 + RUNS,
        "lr": (RUNS + 1) * 1e-4,
        "weight_decay": 0,
        "adam_beta1": 0.9,
        "dropout": 0.1,
        "train/epoch": 1,
        "train/loss": LOSS[::-1],
        "train/grad_norm": 0.5 + RUNS / 50,
        "eval/samples_per_second": 99.5 + RUNS,
        "eval/loss (Min)": LOSS - 0.1,
        "eval/acc": 0.3 + RUNS / 100,
    },
    "MLflow": {
        "Run ID": [f"{run}ab" for run in RUNS],
        "Start Time": "2026-05-01 12:00:00",
        "Duration": "5.2min",
        "Source Name": "/home/me/train.py",
        "Status": "FINISHED",
        "params.alpha": 0.2 + RUNS,
        "batchSize": 32,
    },
    "TensorBoard": {"Wall time": 1.7e9 + RUNS, "Step": 1000 + RUNS, "seed": RUNS % 2, "learning_rate": 3e-4},
    "unheard of": {"eta": 3e-4, "ranks": 8},
}


@pytest.fixture
def reading(tmp_path):
    """Returns the clusters and the metrics that are read from files with these columns."""

    def reading(*files, maximize=False, metrics=None, **options):
        paths = [tmp_path / f"{index}.csv" for index in range(len(files))]
        for path, columns in zip(paths, files, strict=True):
            rows = zip(*np.broadcast_arrays(*columns.values()), strict=True)
            path.write_text("\n".join(",".join(map(str, row)) for row in [columns, *rows]))
        table = read_runs(paths, metrics=metrics, **options)
        return sorted(table.clusters), chosen_metrics(table, bool(metrics), maximize)

    return reading


@pytest.mark.parametrize("others", TRACKED.values(), ids=TRACKED)
def test_what_a_tracker_adds_is_neither_a_weight_nor_a_score_in_any_order(reading, others):
    columns = WEIGHTS | others | {"eval/loss": LOSS}
    for seed in range(10):
        shuffled = {name: columns[name] for name in np.random.default_rng(seed).permutation(list(columns))}
        assert reading(shuffled) == (sorted(WEIGHTS), ["eval/loss"])


def test_a_pair_may_have_settings_in_both_files(reading):
    mixtures = {"run": RUNS, "lr": 3e-4, "eta": 1e-4, "unused": 0} | WEIGHTS
    scores = {"run": RUNS, "Runtime": 3600 + RUNS, "wiki": LOSS, "arc": LOSS / 2}
    assert reading(mixtures, scores) == (["code", "maths", "unused", "web"], ["arc", "wiki"])


@pytest.mark.parametrize(
    ("weights", "others"),
    [
        (ROUNDED_DOWN, {"lr": 0.003}),
        (WEIGHTS, {"gsm8k": 0.01 + RUNS / 1000}),
        (ROUNDED_DOWN | {"tiny": 0.003}, {}),
        ({"web": WEIGHTS["web"], "time_series": WEIGHTS["code"], "memory": WEIGHTS["maths"]}, {"lr": 3e-4}),
    ],
)
def test_the_sums_and_the_names_settle_what_is_a_weight(reading, weights, others):
    assert reading(weights | others | {"loss": LOSS}, metrics=["loss"])[0] == sorted(weights)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (WEIGHTS | {"unused": 0}, "both with and without unused"),
        (ROUNDED_DOWN | {"eta": 3e-4}, "both with and without eta"),
        (ROUNDED_DOWN | {"eta": 0.002}, "both with and without eta"),
        (ROUNDED_DOWN | {"tiny": ["", *[0.003] * 7]}, "both with and without tiny"),
        (WEIGHTS | {"copy": WEIGHTS["web"]}, "more than one group"),
        (ROUNDED_DOWN | {"p": 0.9, "q": 0.1}, r"more than one group.*\(p, q\) and \(code, maths, web\)"),
    ],
)
def test_weights_with_two_readings_are_asked_about(reading, columns, message):
    with pytest.raises(BadInputError, match=message):
        reading(columns | {"loss": LOSS})


def test_a_round_checks_the_clusters_itself_so_the_doubtful_ones_are_kept(reading):
    weights = ROUNDED_DOWN | {"unused": 0, "pinned": 0.002}
    assert reading(weights | {"loss": LOSS}, checked_later=True)[0] == sorted(weights)


def test_a_few_runs_of_many_rounded_weights_are_all_weights(reading):
    cells = np.random.default_rng(0).dirichlet(np.full(200, 0.2), 8).round(3).T
    weights = {f"c{at:03}": column for at, column in enumerate(cells)}
    assert reading({"run": RUNS} | weights, {"run": RUNS, "loss": LOSS})[0] == list(weights)


@pytest.mark.parametrize(
    ("scores", "options", "wanted"),
    [
        ({"wiki": LOSS}, {}, ["wiki"]),
        ({"val_loss": LOSS, "val_loss_rank": 1 + RUNS, "val_loss_init": LOSS + 1}, {}, ["val_loss"]),
        ({"train_loss": LOSS}, {}, ["train_loss"]),
        ({"wiki_loss": LOSS, "code_loss": 2.5}, {}, ["code_loss", "wiki_loss"]),
        ({"loss": LOSS, "loss_scale": 1024 + RUNS, "f1": LOSS / 7}, {}, ["loss"]),
        ({"loss": LOSS, "exact_match": LOSS / 7, "grad_acc": 2}, {"maximize": True}, ["exact_match"]),
        ({"loss": LOSS, "Runtime": 3600 + RUNS}, {"metrics": ["Runtime"]}, ["Runtime"]),
        ({"metric.wiki": LOSS, "metric.dates_and_time": LOSS / 2}, {}, ["dates_and_time", "wiki"]),
    ],
)
def test_scores_with_one_reading_are_taken(reading, scores, options, wanted):
    assert reading(WEIGHTS | scores, **options)[1] == wanted


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({"loss": LOSS, "walltaken": 3600 + RUNS}, "walltaken holds only whole numbers"),
        ({"val_loss": LOSS, "norm": LOSS / 2}, "norm, val_loss may not all be scores of one kind"),
        ({"loss": LOSS, "eval_loss": LOSS}, "eval_loss, loss may not all be"),
        ({"val_loss": LOSS, "val_ppl": np.exp(LOSS)}, "val_loss, val_ppl may not all be"),
        ({"wiki": LOSS, "mmlu": LOSS / 7}, "mmlu, wiki may not all be"),
        ({"mmlu": LOSS / 7}, "mmlu may be a loss, or a score to --maximize"),
        ({"val_loss": LOSS, "steps_to_loss": 900 + RUNS}, "steps_to_loss is far larger than val_loss"),
        ({"mmlu": 10 * LOSS + 0.01}, "mmlu may be a loss"),
        ({"log_likelihood": -LOSS}, "log_likelihood may be a loss"),
        ({"score": LOSS}, "score may be a loss"),
        ({"metric.loss": LOSS, "metric.Runtime": 3600 + RUNS}, "Runtime is far larger than loss"),
        ({"Runtime": 3600 + RUNS}, "no column of losses"),
    ],
)
def test_scores_with_two_readings_are_asked_about(reading, scores, message):
    with pytest.raises(BadInputError, match=message):
        reading(WEIGHTS | scores)


def test_a_file_of_metrics_that_may_all_be_accuracies_is_asked_about(reading):
    with pytest.raises(BadInputError, match="may be a loss, or a score to --maximize"):
        reading({"run": RUNS} | WEIGHTS, {"run": RUNS, "mmlu": LOSS / 7, "arc": LOSS / 8})


def test_a_file_of_metrics_is_doubted_where_one_would_swamp_the_others(reading):
    with pytest.raises(BadInputError, match="kwh is far larger than wiki"):
        reading({"run": RUNS} | WEIGHTS, {"run": RUNS, "wiki": LOSS, "arc": LOSS, "kwh": 900.5 + RUNS})


@pytest.mark.parametrize(
    ("name", "clusters"), [("full_recomputation", 64), ("full_reuse_update_5_seed_0", 22)], ids=["full", "reuse"]
)
def test_olmix_files_are_read_as_published(shared, name, clusters):
    paths = [shared / "data" / "olmix" / f"{name}_{kind}.csv" for kind in ("ratios", "metrics")]
    table = read_runs(paths)
    assert len(table.clusters) == clusters
    assert chosen_metrics(table, False, False) == sorted(paths[1].read_text().splitlines()[0].split(",")[4:])
