"""Decides whether earlier runs measured what a round's do, and sorts them by their pools."""

from dataclasses import dataclass

from mixclimb.api.fields import listed
from mixclimb.api.resources import RoundSpec
from mixclimb.errors import BadInputError
from mixclimb.plan.contents import SAY_WHAT_CHANGED, Contents, declared_contents, documents_of, may_be_of, pool_runs
from mixclimb.plan.protocol import BASE, CLUSTERING, FOCUS, GENERAL, GENERAL_FILES, first_words_of_protocol
from mixclimb.steps.keys import key_of
from mixclimb.steps.resolve import Resolved
from mixclimb.steps.search import History, Observation

_KEEP = "A changed pool gives another tokenizer, base and centroids, unless spec.keep names the round that made them"


def refuse_by_the_spec(spec: RoundSpec, inputs: Resolved) -> None:
    """Refuses the earlier runs that are known to have measured something else before anything has been read."""
    if not inputs.histories:
        return
    expected = first_words_of_protocol(spec, inputs.models["proxy"])
    for history in inputs.histories:
        stated = _stated(history)
        differences = [
            f"{field} was {stated[field]}, and is now {words}"
            for field, words in expected.items()
            if not f"{stated.get(field, words)} ".startswith(f"{words} ")
        ]
        _refuse(history, differences)
        if BASE in stated and (sources := _other_sources(history, spec)):
            _refuse(history, [f"their base was made for a pool that differs in {listed(sources)}. {_KEEP}"])


@dataclass(frozen=True)
class WarmStart:
    """Sorts earlier runs by the pool that they drew on."""

    today: History
    """The round's protocol and clusters, without any run."""
    sources: dict[str, str]
    """The named source of each cluster that has one."""

    def with_runs_of(self, histories: list[History]) -> History:
        """Returns the round's history so far: the earlier runs on its own pool, and then those on each other pool."""
        contents = [self._contents_then(history) for history in histories]
        same = [history for history, then in zip(histories, contents, strict=True) if then is None]
        pools: dict[frozenset[tuple[str, str]], list[History]] = {}
        for history, then in zip(histories, contents, strict=True):
            if then is not None and history.runs:
                changed = history.model_copy(update={"contents": then})
                self._require_the_same_but_the_pool(changed)
                pools.setdefault(frozenset(then.items()), []).append(changed)
        for history in same:
            self._require_the_same(history)
            if pools and history.contents is None and history.changed is None and CLUSTERING not in history.protocol:
                raise BadInputError(
                    f"spec.search.warmStart: the pool has changed, and the runs of {history.source} do not say which "
                    f"one they drew on; {SAY_WHAT_CHANGED}, or give it an empty list"
                )
        names: set[str] = set()
        runs = _runs_of(same, self.today, names)
        earlier = [self._merged(each, names) for each in pools.values()]
        return self.today.model_copy(update={"runs": runs, "earlier": earlier or None})

    def _contents_then(self, history: History) -> Contents | None:
        """Returns what each of the history's clusters held, or None if its pool is to be taken for today's."""
        now = self.today.contents or {}
        if history.contents is not None:
            # Where a row leaves a cluster's cell empty, it is taken at the user's word, as with any other field.
            then = {name: history.contents.get(name) or now.get(name, "documents") for name in history.clusters}
        elif history.changed is not None and _stated(history).get(CLUSTERING) != self.today.protocol[CLUSTERING]:
            then = declared_contents(history, now, self.sources)
        else:
            return None
        return None if documents_of(then) == documents_of(now) else then

    def _require_the_same(self, history: History) -> None:
        clusters, protocol = self.today.clusters, self.today.protocol
        # Runs from before documents were chosen are runs that took none of them.
        if FOCUS in protocol and clusters[-1] not in history.clusters:
            clusters = clusters[:-1]
        differences = self._differences(history, but=[CLUSTERING] if history.contents else [])
        if sorted(history.clusters) != sorted(clusters):
            differences.append(f"the clusters were {listed(history.clusters)}, and are now {listed(clusters)}")
        advice = ""
        if history.contents is None and any(each.startswith((CLUSTERING, "the clusters")) for each in differences):
            advice = f". If only the pool has changed, give the runs as a table and, {SAY_WHAT_CHANGED}"
        _refuse(history, differences, advice)

    def _require_the_same_but_the_pool(self, history: History) -> None:
        if all(number is None for number in pool_runs(history, self.today).clusters):
            was, now = _stated(history).get(CLUSTERING, listed(history.clusters)), self.today.protocol[CLUSTERING]
            _refuse(history, [f"{CLUSTERING} was {was}, and is now {now}, with no cluster in common. {_KEEP}"])
        # The general data leaves out its copies of the pool's texts, so only its files need be the same.
        by_files = GENERAL_FILES in self.today.protocol and GENERAL_FILES in _stated(history)
        differences = self._differences(history, but=[CLUSTERING, FOCUS, *([GENERAL] if by_files else [])])
        _refuse(history, differences, f". {_KEEP}" if any(each.startswith(BASE) for each in differences) else "")

    def _differences(self, history: History, but: list[str]) -> list[str]:
        stated = _stated(history)
        return [
            f"{field} was {stated[field]}, and is now {value}"
            for field, value in self.today.protocol.items()
            if stated.get(field, value) != value and field not in but
        ]

    def _merged(self, histories: list[History], names: set[str]) -> History:
        """Joins the histories of one earlier pool."""
        # All else is as it is today, or the runs would have been refused.
        protocol = {field: value for field, value in self.today.protocol.items() if field not in (CLUSTERING, FOCUS)}
        for stated in map(_stated, histories):
            protocol |= {field: stated[field] for field in (CLUSTERING, FOCUS, GENERAL) if field in stated}
        source = listed(list(dict.fromkeys(history.source for history in histories)), 3)
        fields = {"source": source, "protocol": protocol, "clusters": sorted(histories[0].clusters), "changed": None}
        pool = histories[0].model_copy(update=fields)
        return pool.model_copy(update={"runs": _runs_of(histories, pool, names)})


def _runs_of(histories: list[History], pool: History, names: set[str]) -> list[Observation]:
    """Returns the runs, each once, as runs of `pool`. What one does not state is taken at the user's word, and noted.

    Runs that share a name, as those of two files named runs.csv do, are numbered, since a table needs distinct ids.
    `names` gains those that are given out.
    """
    runs: dict[str, Observation] = {}
    for history in histories:
        for run in history.runs:
            weights = dict(zip(history.clusters, run.weights, strict=True))
            ordered = Observation(
                name=run.name, weights=[weights.get(name, 0.0) for name in pool.clusters], tasks=run.tasks
            )
            unstated = [field for field in pool.protocol if not _states(history, run, field)]
            key = key_of(ordered)
            if key in runs:
                ordered = runs[key]
                unstated = [field for field in ordered.unstated or [] if field in unstated]
            runs[key] = ordered.model_copy(update={"unstated": unstated})
    named = []
    for run in runs.values():
        name, copies = run.name, 1
        while name in names:
            copies += 1
            name = f"{run.name}-{copies}"
        names.add(name)
        named.append(run.model_copy(update={"name": name}))
    return named


def _other_sources(history: History, spec: RoundSpec) -> list[str]:
    """Names the sources that are new and the clusters that are gone, if the round makes a new base because of them."""
    assert spec.proxy is not None
    makes_a_tokenizer = spec.proxy.base.preset and spec.proxy.backend != "nanochat" and not spec.keep
    if not (makes_a_tokenizer and spec.pool.sources and history.contents):
        return []
    sources, clusters = [source.name for source in spec.pool.sources], documents_of(history.contents)
    owned = [(source, name) for source in sources for name in clusters if may_be_of(name, source)]
    return sorted({*sources, *clusters} - {each for pair in owned for each in pair})


def _states(history: History, run: Observation, field: str) -> bool:
    return field in history.protocol and field not in (run.unstated or [])


def _stated(history: History) -> dict[str, str]:
    """Returns the fields of the protocol that any run states."""
    return {
        field: value
        for field, value in history.protocol.items()
        if any(_states(history, run, field) for run in history.runs)
    }


def _refuse(history: History, differences: list[str], advice: str = "") -> None:
    if differences:
        causes = "; ".join(differences) + advice
        raise BadInputError(f"spec.search.warmStart: the runs of {history.source} measured something else: {causes}")
