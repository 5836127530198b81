"""Real rounds with and without focus, through the command line. Finished steps in the work folder are reused."""

import argparse
import math
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean

import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.evaluate.examples import Example, split_examples
from tests.benchmarks.goals import FOCUSED, GOALS, QUIZ_QUESTIONS, QUIZZES, goal_round, write_goals
from tests.support.junk import junk_like
from tests.support.rounds import read_jsonl, run_json, write_jsonl, write_resource

TARGET_TOKENS, MOST_DOUBLINGS = 200_000, 3
JUNK_DOCUMENTS, ACCURACY_QUESTIONS = 150, 100


@dataclass
class Rounds:
    corpus: Path
    work: Path

    def __post_init__(self):
        self.data = write_goals(self.corpus, self.work / "data")

    def run(self, goal, name, *changes):
        return run_json(write_resource(self.work, goal_round(self.data, goal, name, *changes)), self.work / "store")

    def goals(self):
        print("| Goal | affinity | climb | bayes | focus | Times bayes | Its weight | Held-out pool text |")
        ratios = []
        for goal in GOALS:
            focused = self.run(goal, "focus", FOCUSED)
            others = [self.run(goal, strategy, {"search": {"strategy": strategy}}) for strategy in ("climb", "bayes")]
            uniform = loss_of(focused, "uniform")
            gains = [uniform - loss for loss in (loss_of(focused, "affinity"), *map(loss_of, (*others, focused)))]
            ratios.append(gains[-1] / gains[-2])
            cells = [f"{gain:.3f}" for gain in gains] + [f"{ratios[-1]:.2f}"]
            cells += [f"{focused['selection']['weights']['focus']:.0%}", f"{held_out_change(focused):+.3f}"]
            print("|", " | ".join([goal, *cells]), "|", flush=True)
            pairs = zip(
                task_scores(focused), task_scores(others[-1]).values(), task_scores(focused).values(), strict=True
            )
            print("  behind bayes on:", {task: round(own - other, 3) for task, other, own in pairs if own > other})
        print(f"Geometric mean: {geometric_mean(ratios):.2f}")

    def level(self):
        """Doubles the cluster mixture's tokens until it passes focus, and interpolates on their logarithm."""
        for goal in GOALS:
            wanted, losses = loss_of(self.run(goal, "focus", FOCUSED)), [loss_of(self.run(goal, "bayes"))]
            while losses[-1] > wanted and len(losses) <= MOST_DOUBLINGS:
                target = {"tokens": TARGET_TOKENS * 2 ** len(losses), "baselines": []}
                losses.append(loss_of(self.run(goal, "longer", {"target": target})))
            if losses[-1] > wanted or len(losses) == 1:
                print(f"{goal}: not level between 1 and {2**MOST_DOUBLINGS} times the tokens", losses, flush=True)
                continue
            doublings = len(losses) - 2 + (losses[-2] - wanted) / (losses[-2] - losses[-1])
            print(f"{goal}: level at {math.pow(2, doublings):.2f} times the tokens", flush=True)

    def pretrained(self):
        """Tests the science goal on distilgpt2. Accuracy is on questions that neither part of the tasks has."""
        extra = []
        for quiz in QUIZZES:
            rows = read_jsonl(self.corpus / "eval" / f"{quiz}.jsonl")
            others = rows[1 :: len(rows) // QUIZ_QUESTIONS][::4][:ACCURACY_QUESTIONS]
            path = self.data / "tasks" / f"{quiz}_choices.jsonl"
            extra.append(
                {"name": path.stem, "type": "choice", "uri": str(path if path.exists() else write_jsonl(path, others))}
            )
        target = {
            "base": {"preset": None, "pretrainTokens": None, "checkpoint": "distilbert/distilgpt2"},
            "tokens": 24 * 1024,
            "training": {"context": 256, "batchTokens": 1024},
            "baselines": ["affinity"],
        }
        changes = {"focus": {"tokens": "65K"}, "evaluation": {"limit": 60, "extra": extra}, "target": target}
        result = self.run("science", "pretrained", FOCUSED, changes)
        print(result["verdicts"][0], f"weight {result['selection']['weights']['focus']:.0%}", sep="\n")
        print("untouched:", result["bases"]["target"])
        for arm in ("found", "affinity"):
            print(arm, loss_of(result, arm), task_scores(result, arm), task_scores(result, arm, "extra", "accuracy"))
        print(f"held-out pool text: {held_out_change(result):+.4f}", flush=True)

    def junk(self):
        """Plants look-alikes of each science task in the pool, and every example of its verdicts."""
        pool = self.work / "junk-pool"
        if not pool.exists():
            rows = []
            for task in GOALS["science"]:
                texts = [row["text"] for row in read_jsonl(self.data / "tasks" / f"{task}.jsonl")]
                verdict = split_examples([Example(text=text) for text in texts], "both", None)["verdict"]
                planted = junk_like(texts, JUNK_DOCUMENTS) | {"verdict": [example.text for example in verdict]}
                for kind, members in planted.items():
                    rows += [
                        {"id": f"{kind}:{task}:{at}", "text": text, "source": kind} for at, text in enumerate(members)
                    ]
            pq.write_table(pa.Table.from_pylist(rows), shutil.copytree(self.data / "pool", pool) / "junk.parquet")
        changes = {"pool": {"uri": str(pool)}, "target": {"baselines": []}}
        export = {"export": {"tokens": "200K", "format": "weights"}}
        focused, plain = (
            self.run("science", "junk-focus", FOCUSED, changes, export),
            self.run("science", "junk", changes),
        )
        print(f"with focus {loss_of(focused):.3f}, without {loss_of(plain):.3f}")
        planted = pq.read_table(pool / "junk.parquet").to_pydict()
        kinds = dict(zip(planted["id"], planted["source"], strict=True))
        chosen = pq.read_table(Path(focused["export"]) / "documents", filters=[("group", "=", "focus")]).to_pylist()
        print("planted:", Counter(kinds.values()), "chosen:", Counter(kinds.get(row["id"], "pool") for row in chosen))


def arm_of(result, name):
    return next(arm for arm in result["arms"] if arm["name"] == name)


def loss_of(result, arm="found"):
    return arm_of(result, arm)["loss"]


def task_scores(result, arm="found", tasks="tasks", score="loss"):
    by_task = zip(*(run[tasks] for run in arm_of(result, arm)["runs"]), strict=True)
    return {scores[0]["name"]: fmean(each[score] for each in scores) for scores in by_task}


def held_out_change(result):
    found, baseline = result["focus"]["heldOut"].values()
    tokens = {cluster["name"]: cluster["tokens"] for cluster in result["clusters"]}
    return fmean([found[name] - baseline[name] for name in found], [tokens[name] for name in found])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with pool/, general/ and eval/")
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--parts", nargs="+", choices=(parts := ["goals", "level", "pretrained", "junk"]), default=parts
    )
    arguments = parser.parse_args()
    rounds = Rounds(arguments.corpus, arguments.work.resolve())
    for part in arguments.parts:
        getattr(rounds, part)()


if __name__ == "__main__":
    main()
