"""The stand-in's two loaders. Each yields a row with the epoch that its buffer has reached, as the real ones log it."""

import itertools
import os

import pyarrow.parquet as pq

# Tests of pretraining lower it, as they have too few documents to fill the real one.
BUFFER = int(os.environ.get("STAND_IN_BUFFER", "2000"))


def documents_of_rank(paths, rank, ranks, encoding):
    """Yields documents and their epoch for ever. Every file must have as many row groups for each rank."""
    documents = []
    for file in map(pq.ParquetFile, paths):
        assert file.num_row_groups >= 2 * ranks
        assert file.num_row_groups % ranks == 0
        for group in range(rank, file.num_row_groups, ranks):
            for text in file.read_row_group(group)["text"].to_pylist():
                documents.append([encoding.encode_single_token("<|bos|>"), *encoding.encode_ordinary(text)])
    return ((document, epoch) for epoch in itertools.count(1) for document in documents)


def flat(documents, context):
    """Takes the tokens in order, and refuses to train on any of them twice."""
    documents, ahead = itertools.tee(documents)
    ahead, tokens = itertools.islice(ahead, BUFFER, None), []
    for (document, epoch), (_, buffered) in zip(documents, ahead, strict=True):
        assert epoch == 1, "the data has run out"
        tokens += document
        while len(tokens) >= context:
            yield tokens[:context], buffered
            del tokens[:context]


def best_fit(documents, context):
    """Fills a row with the longest documents that fit. Of the shortest that does not, it drops all but the start."""
    buffer = []
    while True:
        row = []
        while room := context + 1 - len(row):
            while len(buffer) < BUFFER:
                document, epoch = next(documents)
                buffer.append(document)
            chosen = max((each for each in buffer if len(each) <= room), key=len, default=None) or min(buffer, key=len)
            buffer.remove(chosen)
            row += chosen[:room]
        yield row, epoch
