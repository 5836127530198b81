"""Plans the arms' runs in waves, and the verdicts after each, which say whether there is another."""

from dataclasses import dataclass

from mixclimb.api.run_findings import Arm, Run, Verdict
from mixclimb.evaluate.scores import Measurement
from mixclimb.plan.arms import PlannedArm, ReadyArm
from mixclimb.plan.plan import Plan, every
from mixclimb.steps.refs import Artifact
from mixclimb.steps.search import Judge, RunScores


def first_wave(finalists: int, baselines: int, strongest: int, most: int) -> list[int]:
    """Gives each arm's seeds: two for the finalists and the baseline at the place `strongest`, and one for the rest."""
    two = min(2, most)
    return [two] * finalists + [two if at == strongest else 1 for at in range(baselines)]


@dataclass(frozen=True)
class WavePlanner:
    plan: Plan
    arms: list[ReadyArm]
    """The finalists, and then the baselines."""
    finalists: int
    guards: dict[str, float]
    max_seeds: int | None
    """It is None if the number of seeds is fixed."""

    def plan_waves(self, seeds: list[int]) -> tuple[list[PlannedArm], list[Verdict] | None]:
        """Plans from the first wave up to the latest. Returns that one's arms, and the verdicts once they stand."""
        verdicts, waves, given_up = None, 0, list[int]()
        while True:
            planned = [arm.at(self.plan, count) for arm, count in zip(self.arms, seeds, strict=True)]
            if (arms := every(each.arm for each in planned)) is None or self.finalists == len(arms):
                break
            if (done := self.plan.need(self._judge(arms, given_up), "arms")) is None:
                break
            if done.results.seeds == seeds:
                verdicts = done.results.verdicts
                break
            seeds, given_up, waves = done.results.seeds, done.results.given_up, waves + 1
        self.plan.expected_steps["arms"] = 2 * sum(seeds) + waves + 1
        for each in planned:
            self.plan.setups.append(each.child.setup)
            self.plan.adopt(each.child, each.plan)
        return planned, verdicts

    def _judge(self, arms: list[Arm], given_up: list[int]) -> Judge:
        setup = self.arms[0].setup
        return Judge(
            arms=[(arm.name, [self._scores(run) for run in arm.runs]) for arm in arms],
            baselines=[arm.name for arm in arms[self.finalists :]],
            objective=setup.objective,
            tasks=[(task.name, task.scale) for task in setup.tasks],
            guards=self.guards,
            max_seeds=self.max_seeds,
            given_up=given_up,
        )

    def _scores(self, run: Run) -> RunScores:
        tasks = [Measurement(loss=task.loss, accuracy=task.accuracy) for task in run.tasks]
        if run.examples is None:
            return RunScores(tasks=tasks, examples=None)
        path = run.examples.uri.removeprefix(self.plan.uri(""))
        return RunScores(tasks=tasks, examples=Artifact(path=path, sha256=run.examples.sha256))
