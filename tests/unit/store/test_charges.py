from mixclimb.store.records import Charge
from mixclimb.store.store import Store


def test_an_attempt_counts_once_even_if_a_kill_left_its_earlier_charges(tmp_path):
    store, charge = Store(str(tmp_path)), Charge("anneal-0", "a", "interrupted", "arms", 10, 8, 9.0)
    store.charge("mine", charge)
    store.charge("mine", later := charge._replace(seconds=11.0))
    assert store.charges("mine") == [later]
    store.charge("mine", last := later._replace(result="failed"), replacing=later)
    store.charge("mine", last, replacing=last)
    assert store.charges("mine") == [last]
