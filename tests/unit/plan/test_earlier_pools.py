"""How the planner tells the pool of earlier runs from the round's."""

import pytest

from mixclimb.errors import BadInputError
from mixclimb.plan.contents import account_of
from mixclimb.plan.warm_start import WarmStart
from mixclimb.steps.search import History, Observation
from tests.support.made_up import MadeUpStore, listed
from tests.support.rounds import merged, tiny_round

NOW = {"web-c00": "documents a by centroids x", "web-c01": "documents b by centroids x", "web-extra": "documents c"}
SOURCES = {"web-c00": "web", "web-c01": "web", "web-extra": "web-extra"}
PROTOCOL = {"clustering": "now", "proxy.base": "nano 1", "general": "data 1", "general.files": "files 1"}
TODAY = History(source="this round", protocol=PROTOCOL, clusters=list(NOW), contents=NOW, tasks=["task"], runs=[])


def history(contents=None, clusters=NOW, protocol=None, loss=2.0, **fields):
    names = list(contents or clusters)
    runs = [Observation(name="run", weights=[1 / len(names)] * len(names), tasks=[{"loss": loss, "accuracy": None}])]
    protocol = PROTOCOL | {"clustering": "then"} | (protocol or {}) if contents else protocol or {}
    return History(
        source="may", protocol=protocol, clusters=names, contents=contents, tasks=["task"], runs=runs, **fields
    )


def started(*histories, today=TODAY):
    return WarmStart(today, SOURCES).with_runs_of(list(histories))


def difference(earlier, today=TODAY):
    pool = account_of(*started(earlier, today=today).earlier, today)
    return pool.added, pool.changed, pool.removed


def test_the_same_documents_in_other_files_are_the_same_pool():
    found = started(history(NOW))
    assert (len(found.runs), found.earlier) == (1, None)


def test_other_documents_under_the_same_labels_are_a_change():
    earlier = history(NOW | {"web-extra": "documents z"}, protocol={"clustering": "now"})
    assert difference(earlier) == ([], ["web-extra"], [])


def test_a_cluster_is_the_same_topic_only_under_the_same_centroids():
    earlier = history(NOW | {"web-c00": "documents z by centroids x", "web-c01": "documents y by centroids w"})
    assert difference(earlier) == (["web-c01"], ["web-c00"], ["web-c01"])


def test_a_pool_with_no_cluster_in_common_is_refused():
    with pytest.raises(BadInputError, match="clustering was then, and is now now, with no cluster in common"):
        started(history({"books": "documents z", "news": "documents y"}))


def test_the_general_data_may_differ_only_by_its_copies_of_a_changed_pool():
    changed = NOW | {"web-extra": "documents z"}
    assert started(history(changed, protocol={"general": "data 2"})).earlier
    with pytest.raises(BadInputError, match=r"general\.files was files 2"):
        started(history(changed, protocol={"general": "data 2", "general.files": "files 2"}))
    with pytest.raises(BadInputError, match="general was data 2"):
        started(history(NOW, protocol={"general": "data 2"}))


def test_the_chosen_documents_change_with_the_pool_and_not_otherwise():
    contents = NOW | {"focus": "chosen documents 1"}
    today = TODAY.model_copy(
        update={"contents": contents, "clusters": list(contents), "protocol": PROTOCOL | {"focus": "1"}}
    )
    other = NOW | {"focus": "chosen documents 2"}
    earlier = history(other | {"web-extra": "documents z"}, protocol={"focus": "2"})
    assert difference(earlier, today) == ([], ["web-extra", "focus"], [])
    with pytest.raises(BadInputError, match="focus was 2"):
        started(history(other, protocol={"focus": "2"}), today=today)


def test_runs_on_one_earlier_pool_are_joined_and_each_has_a_name_of_its_own():
    changed = NOW | {"web-extra": "documents z"}
    found = started(history(changed), history(changed), history(changed, loss=3.0), history(NOW))
    assert [[run.name for run in each.runs] for each in (found, *found.earlier)] == [["run"], ["run-2", "run-3"]]


def test_a_table_names_what_changed_by_cluster_or_by_source():
    earlier = history(clusters=["web-c00", "web-c01", "web-extra", "books-old", "books-new"], changed=["web", "books"])
    assert difference(earlier) == ([], ["web-c00", "web-c01"], ["books-new", "books-old"])
    assert started(history(changed=[])).earlier is None


@pytest.mark.parametrize(
    ("histories", "message"),
    [
        ([history(changed=["wbe"])], "changed has wbe, which is none of web-c00"),
        (
            [history(clusters=["web-c00", "web-c01", "web-xtra"], changed=["web-c00"])],
            "not both have web-extra, web-xtra",
        ),
        ([history(NOW | {"web-extra": "documents z"}), history()], "do not say which one they drew on"),
        ([history(protocol={"clustering": "then"}, changed=[])], "clustering was then"),
        ([history(protocol={"proxy.base": "nano 2"}, changed=["web"])], "proxy.base was nano 2"),
    ],
)
def test_a_table_that_leaves_its_pool_in_doubt_is_refused(histories, message):
    with pytest.raises(BadInputError, match=message):
        started(*histories)


def test_new_files_in_a_pool_with_kept_centroids_change_every_cluster_as_one_source():
    store, document = MadeUpStore(), tiny_round("data", target=None)
    record = store.run(document).record
    later = merged(document, {"spec": {"keep": {"round": "tiny"}}})
    inputs = {"pool": listed("data/pool", 3), "kept": record.keepable, "histories": [record.history]}
    search = store.run(later, **inputs).record.search
    assert [(pool.clusters, pool.changed) for pool in search.earlier] == [([0, 1, 2], [0, 1, 2])]
    assert search.sources == [0, 0, 0]
