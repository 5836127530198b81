"""Tells by its name whether a file holds documents, or only lies beside those that do."""

import re
from pathlib import PurePosixPath

_COMPRESSED = r"(\.(gz|gzip|zst|zstd))?$"
# pandas suggests names such as a.parquet.gzip, and Hive gives its files no suffix at all.
PARQUET_FILE = re.compile(r"(\.(parquet|parq|pq)(\.(gz|gzip|snappy|zst|zstd))?|(^|/)\d{6}_\d+)$", re.IGNORECASE)
JSON_FILE = re.compile(rf"\.(jsonl|ndjson|json){_COMPRESSED}", re.IGNORECASE)
TEXT_FILE = re.compile(rf"\.(txt|text|md|markdown){_COMPRESSED}", re.IGNORECASE)

_DESCRIPTION = re.compile(
    r"(dataset_(info|infos|dict)|state|stats|metadata|manifest|executor|info|config|index|schema|weights)\.json"
)
# A word that could also be the title of a book counts only in capitals.
_NOTE = re.compile(
    r"""
    ( (?i: read_?me([._-][a-z]{2}([_-][a-z]{2,4})?)? | (un)?licen[cs]es? | changelog | contributing | code_of_conduct
         | data(set)?[_-]?(card|sheet) | requirements([_-](dev|test|docs))? | manifest | file_?list | makefile
         | checksums? | ([\w.-]+[._-])?(md5|sha\d+)(sums?)? | [\w.-]+\.checksums? )
    | (README|LICEN[CS]E)[._-][\w.-]+ | AUTHORS | CHANGES | CITATION | CONTRIBUTORS | COPYING | COPYRIGHT | CREDITS
    | DONE | NOTICE | SECURITY | SUCCESS | TERMS(_OF_USE)? | VERSION
    ) (?i: \.(txt|md|markdown|rst|html|pdf) )?
    """,
    re.VERBOSE,
)
_NOT_TEXT = re.compile(
    r".*\.(png|jpe?g|gif|svg|webp|ico|crc|sig|lock|idx|index|cff)|thumbs\.db|desktop\.ini|citations?\.bib",
    re.IGNORECASE,
)
_TOOLING = re.compile(
    r".*\.(ya?ml|toml|ini|cfg|log)|(build|convert|download|load|make|prepare|preprocess)[\w-]*\.(py|sh|ipynb)",
    re.IGNORECASE,
)


def is_left_by_a_writer(path: PurePosixPath) -> bool:
    """Says whether a path is a by-product, such as Spark's _temporary folder or JSON that describes the data."""
    is_hidden = any(part.startswith("_") and "=" not in part for part in path.parts)
    return is_hidden or bool(_DESCRIPTION.fullmatch(path.name))


def is_note(path: PurePosixPath) -> bool:
    """Says whether it is about the data, as a README, a licence or a list of checksums is."""
    return bool(_NOTE.fullmatch(path.name)) and not (PARQUET_FILE.search(path.name) or JSON_FILE.search(path.name))


def holds_no_documents(path: PurePosixPath, *, beside_data: bool) -> bool:
    """Says whether a file is a picture, a setting, a log, a script or the like, going by its name."""
    # Tooling counts only beside the data, since a folder of it could be a part of the corpus.
    is_tooling = bool(_TOOLING.fullmatch(path.name)) and (beside_data or "logs" in path.parts)
    return is_tooling or bool(_NOT_TEXT.fullmatch(path.name))
