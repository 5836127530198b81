from pathlib import Path

import pytest

from mixclimb.api.load import parse_resource
from mixclimb.errors import BadInputError
from mixclimb.run.resolve.inputs import inputs_of
from mixclimb.run.resolve.translation_folder import PartReceipt, _receipt_path
from mixclimb.store.store import Store
from tests.support.rounds import tiny_arm, write_jsonl


@pytest.mark.parametrize("split", ["", "min-0.50/"])
def test_an_arm_does_not_train_on_a_part_of_a_translation(tmp_path, split):
    def files_at(uri):
        arm = parse_resource(tiny_arm(tmp_path, data={"uri": str(uri)}))
        return inputs_of(arm, Store(str(tmp_path / "store")), Path()).pool

    rows, folder = [{"text": "Ein Satz."}], tmp_path / "out" / split
    write_jsonl(tmp_path / "tasks" / "algebra.jsonl", rows)
    first = write_jsonl(folder / "part-00000-of-00002-00000.jsonl", rows)

    def written_for(owner):
        receipt = PartReceipt(owners=[owner], corpus="", written=None, sizes={})
        Store(str(tmp_path / "store")).save(_receipt_path(Store(str(tmp_path / "out")), "00000-of-00002"), receipt)

    written_for("TranslationShard sample")
    assert len(files_at(folder)) == 1
    written_for("MixtureRound german")
    with pytest.raises(BadInputError, match=r"data\.uri: .*out/ lacks part 00001-of-00002; let MixtureRound german"):
        files_at(folder)
    assert len(files_at(first)) == 1
    write_jsonl(folder / "part-00001-of-00002-00000.jsonl", rows)
    assert len(files_at(folder)) == 2
