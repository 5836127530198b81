"""Says what each cluster of a pool holds, and how an earlier pool differed from a round's.

A cluster's contents read like "documents 1f3a" or "documents 1f3a by centroids 07bc", and those of the group that
`focus` makes like "chosen documents 55e0".
"""

from mixclimb.api.fields import listed
from mixclimb.api.run_findings import EarlierPool
from mixclimb.errors import BadInputError
from mixclimb.plan.backends import PROTOCOL_DIGITS
from mixclimb.steps.keys import key_of
from mixclimb.steps.search import History, PoolRuns

Contents = dict[str, str]

SAY_WHAT_CHANGED = "in the table's field changed, name the clusters or sources added, removed or altered since"
_CHOSEN, _CUT_BY = "chosen", " by centroids "


def contents_of(names: list[str], digests: list[str], cuts: dict[str, str], chosen: str | None) -> Contents:
    """Describes each group. `cuts` has a digest of the centroids of each cluster that is cut by any."""
    contents = {
        name: f"documents {digest}" + (_CUT_BY + cuts[name] if name in cuts else "")
        for name, digest in zip(names, digests, strict=False)
    }
    return contents | {names[-1]: f"{_CHOSEN} {chosen}"} if chosen else contents


def declared_contents(table: History, now: Contents, sources: dict[str, str]) -> Contents:
    """Works out what a table's clusters held from its list of changes, which must cover all that differs."""

    def covers(entry: str, name: str) -> bool:
        # Of a cluster that is gone, only the name can tell the source.
        return entry in (name, sources.get(name)) if name in now else may_be_of(name, entry)

    names, changed = list(dict.fromkeys([*now, *table.clusters])), table.changed or []
    field = f"spec.search.warmStart: {table.source}"
    if unknown := [entry for entry in changed if not any(covers(entry, name) for name in names)]:
        raise BadInputError(f"{field}: changed has {unknown[0]}, which is none of {listed(names)}, nor a source")
    declared = {name for name in names if any(covers(entry, name) for entry in changed)}
    added, removed = documents_of(now).keys() - table.clusters, table.clusters - now.keys()
    if unexplained := sorted((added | removed) - declared):
        raise BadInputError(f"{field} and this round do not both have {listed(unexplained)}; {SAY_WHAT_CHANGED}")
    other = f"other documents {key_of(table)[:PROTOCOL_DIGITS]}"

    def held(name: str) -> str:
        if now.get(name, "").startswith(_CHOSEN):
            return f"{_CHOSEN} {other}"
        return other + _cut(now.get(name, "")) if name in declared else now[name]

    return {name: held(name) for name in table.clusters}


def may_be_of(cluster: str, source: str) -> bool:
    return f"{cluster}-".startswith(f"{source}-")


def documents_of(contents: Contents) -> dict[str, str]:
    """Returns the documents of each cluster, without the group of chosen ones. Two pools are the same if these are."""
    return {name: _documents(held) for name, held in contents.items() if not held.startswith(_CHOSEN)}


def pool_runs(earlier: History, today: History) -> PoolRuns:
    """Tells the search which of today's clusters each one of an earlier pool is, and which of them have changed."""
    then, now = earlier.contents or {}, today.contents or {}
    common = [name for name in earlier.clusters if name in now]
    same = {name for name in common if _documents(then[name]) == _documents(now[name])}
    # Under other centroids, the same name is another topic.
    changed = [name for name in common if name not in same and _cut(then[name]) == _cut(now[name])]
    numbers = {name: today.clusters.index(name) for name in (*same, *changed)}
    return PoolRuns(
        clusters=[numbers.get(name) for name in earlier.clusters],
        changed=[numbers[name] for name in changed],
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


def _documents(held: str) -> str:
    return held.partition(_CUT_BY)[0]


def _cut(held: str) -> str:
    return held.removeprefix(_documents(held))
