"""The planner's time for an export of 700B tokens from 116M documents. The steps' results are made up."""

import resource
import time
from collections import Counter

from mixclimb.steps import picks, shuffle
from tests.support import made_up
from tests.support.rounds import tiny_round

TOKENS, DOCUMENTS, SHARDS, CLUSTERS = 700 * 10**9, 116_000_000, 2800, 15
SHARD_BYTES = 4 * TOKENS // SHARDS


def answer_parts(step, draw, usual=made_up._answer):
    match step.kind:
        case "gauge":
            sizes = [SHARD_BYTES] * len(step.span.grouping.corpus.shards)
            return {"sizes": sizes, "wanted": sizes}, []
        case "tokenise":
            return {"candidates": step.span.end - step.span.start}, [picks.CANDIDATES, picks.TOTALS]
        case "pick":
            demands = step.offers[0].demands
            return {"cuts": [[{"tokens": each.tokens, "documents": each.tokens // 6000} for each in demands]]}, []
        case "spread":
            return {"columns": {"arrow": "", "as_text": []}}, [shuffle.PIECES]
        case "collate":
            return {"columns_as_text": [], "features": None}, [shuffle.DIRECTORY]
        case "pack":
            written = list(step.files.values())
            files = {file.name: {"sha256": made_up.digest(file.name), "size": 2 * file.tokens} for file in written}
            return {"files": files, "written": [file.model_dump() for file in written]}, []
        case "export":
            return step.made.model_dump(), []
        case "deliver" if step.clears:
            return {"missing": list(step.files)}, []
        case "transfer":
            return {}, []
    return usual(step, draw)


def main():
    made_up._answer = answer_parts
    made_up.FILE_DOCUMENTS, made_up.GROUP_TOKENS = DOCUMENTS // SHARDS, TOKENS
    export = {"tokens": TOKENS, "format": "megatron", "uri": "s3://out/mix"}
    clustering = {"clusters": CLUSTERS, "fineClusters": 1000}
    sections = {"pool": {"duplicates": "keep"}, "general": None, "search": {"iterations": [1]}, "target": None}
    document = tiny_round("s3://in", clustering=clustering, export=export, **sections)
    store, memo, pool = made_up.MadeUpStore(), {}, made_up.listed("s3://in/pool", SHARDS)
    wanted = True
    while wanted:
        started = time.process_time()
        wanted = store.plan(document, memo=memo, pool=pool).wanted
        kinds = Counter(work.step.kind for work in wanted.values())
        print(f"{time.process_time() - started:5.1f} s: {dict(kinds)}", flush=True)
        for work in wanted.values():
            store.answer(work.step)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
