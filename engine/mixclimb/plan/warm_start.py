"""Decides whether earlier runs measured what a round's do, and how their pool differed from the round's."""

from dataclasses import dataclass

from mixclimb.api.fields import listed
from mixclimb.api.resources import RoundSpec
from mixclimb.api.run_findings import EarlierPool
from mixclimb.errors import BadInputError
from mixclimb.plan.backends import PROTOCOL_DIGITS
from mixclimb.plan.protocol import (
    BASE,
    CHOSEN,
    CLUSTERING,
    CUT_BY,
    FOCUS,
    GENERAL,
    GENERAL_FILES,
    first_words_of_protocol,
)
from mixclimb.steps.keys import key_of
from mixclimb.steps.resolve import Resolved
from mixclimb.steps.search import History, Observation, PoolRuns

_KEEP = "A changed pool gives another tokenizer, base and centroids, unless spec.keep names the round that made them"
_SAY_WHAT_CHANGED = (
    "in the table's field changed, name the clusters or sources that were added, removed or altered since"
)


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
                    f"one they drew on; {_SAY_WHAT_CHANGED}, or give it an empty list"
                )
        names: set[str] = set()
        runs = _runs_of(same, self.today, names)
        earlier = [self._merged(each, names) for each in pools.values()]
        return self.today.model_copy(update={"runs": runs, "earlier": earlier or None})

    def _contents_then(self, history: History) -> dict[str, str] | None:
        """Returns what each of the history's clusters held, or None if its pool is to be taken for today's."""
        now = self.today.contents or {}
        if history.contents is not None:
            # Where a row leaves a cluster's cell empty, it is taken at the user's word, as with any other field.
            then = {name: history.contents.get(name) or now.get(name, "documents") for name in history.clusters}
        elif history.changed is not None and _stated(history).get(CLUSTERING) != self.today.protocol[CLUSTERING]:
            then = self._declared(history, history.changed)
        else:
            return None
        return None if _of_the_pool(then) == _of_the_pool(now) else then

    def _declared(self, history: History, changed: list[str]) -> dict[str, str]:
        """Works out what a table's clusters held from its list of changes, which must cover all that differs."""
        now = self.today.contents or {}

        def covers(entry: str, name: str) -> bool:
            # Of a cluster that is gone, only the name can tell the source.
            return entry in (name, self.sources.get(name)) if name in now else f"{name}-".startswith(f"{entry}-")

        names, field = list(dict.fromkeys([*now, *history.clusters])), f"spec.search.warmStart: {history.source}"
        if unknown := [entry for entry in changed if not any(covers(entry, name) for name in names)]:
            raise BadInputError(f"{field}: changed has {unknown[0]}, which is none of {listed(names)}, nor a source")
        declared = {name for name in names if any(covers(entry, name) for entry in changed)}
        if unexplained := sorted(
            (_of_the_pool(now).keys() - history.clusters | history.clusters - now.keys()) - declared
        ):
            raise BadInputError(f"{field} and this round do not both have {listed(unexplained)}; {_SAY_WHAT_CHANGED}")
        other = f"other documents {key_of(history)[:PROTOCOL_DIGITS]}"
        then = {}
        for name in history.clusters:
            if now.get(name, "").startswith(CHOSEN):
                then[name] = f"{CHOSEN} {other}"
            else:
                then[name] = other + _cut(now.get(name, "")) if name in declared else now[name]
        return then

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
            advice = f". If only the pool has changed, give the runs as a table and, {_SAY_WHAT_CHANGED}"
        _refuse(history, differences, advice)

    def _require_the_same_but_the_pool(self, history: History) -> None:
        # The general data leaves out its copies of the pool's texts, so those follow the pool.
        follows_the_pool = [
            CLUSTERING,
            FOCUS,
            *([GENERAL] if GENERAL_FILES in self.today.protocol and GENERAL_FILES in _stated(history) else []),
        ]
        if all(number is None for number in pool_runs(history, self.today).clusters):
            was, now = _stated(history).get(CLUSTERING, listed(history.clusters)), self.today.protocol[CLUSTERING]
            _refuse(history, [f"{CLUSTERING} was {was}, and is now {now}, with no cluster in common. {_KEEP}"])
        differences = self._differences(history, but=follows_the_pool)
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
        protocol = {field: value for field, value in self.today.protocol.items() if field not in (CLUSTERING, FOCUS)}
        for history in histories:
            protocol |= {
                field: value for field, value in _stated(history).items() if field in (*protocol, CLUSTERING, FOCUS)
            }
        source = listed(list(dict.fromkeys(history.source for history in histories)), 3)
        fields = {"source": source, "protocol": protocol, "clusters": sorted(histories[0].clusters), "changed": None}
        pool = histories[0].model_copy(update=fields)
        return pool.model_copy(update={"runs": _runs_of(histories, pool, names)})


def pool_runs(earlier: History, today: History) -> PoolRuns:
    """Tells the search which of today's clusters each one of an earlier pool is, and which of them have changed."""
    then, now, numbers = (
        earlier.contents or {},
        today.contents or {},
        {name: at for at, name in enumerate(today.clusters)},
    )

    def is_left(name: str) -> bool:
        # Under other centroids, the same name is another topic.
        return name in now and (_cut(then[name]) == _cut(now[name]) or _documents(then[name]) == _documents(now[name]))

    return PoolRuns(
        clusters=[numbers[name] if is_left(name) else None for name in earlier.clusters],
        changed=[
            numbers[name]
            for name in filter(is_left, earlier.clusters)
            if _documents(then[name]) != _documents(now[name])
        ],
        runs=[run.model_copy(update={"unstated": None}) for run in earlier.runs],
    )


def account_of(earlier: History, today: History) -> EarlierPool:
    runs = pool_runs(earlier, today)
    return EarlierPool(
        source=earlier.source,
        runs=len(earlier.runs),
        added=[name for at, name in enumerate(today.clusters) if at not in runs.clusters],
        removed=[name for name, number in zip(earlier.clusters, runs.clusters, strict=True) if number is None],
        changed=[today.clusters[at] for at in sorted(runs.changed)],
    )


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
    if (
        spec.keep
        or not (spec.pool.sources and history.contents and spec.proxy.base.preset)
        or spec.proxy.backend == "nanochat"
    ):
        return []
    sources, clusters = [source.name for source in spec.pool.sources], _of_the_pool(history.contents)
    owned = [(source, name) for source in sources for name in clusters if f"{name}-".startswith(f"{source}-")]
    return sorted({*sources, *clusters} - {each for pair in owned for each in pair})


def _of_the_pool(contents: dict[str, str]) -> dict[str, str]:
    """Returns the documents of each cluster, without the group of chosen ones."""
    return {name: _documents(held) for name, held in contents.items() if not held.startswith(CHOSEN)}


def _documents(contents: str) -> str:
    return contents.partition(CUT_BY)[0]


def _cut(contents: str) -> str:
    return contents.removeprefix(_documents(contents))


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
