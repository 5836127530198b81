"""Settles how `init` and `inspect` read a corpus or its sources, from their options and a sample of the rows."""

from collections.abc import Sequence
from typing import NamedTuple

from mixclimb.api.fields import listed
from mixclimb.corpus import guesses
from mixclimb.corpus.columns import require_in_some_file
from mixclimb.corpus.extent import sample_columns
from mixclimb.corpus.folders import FoundSource
from mixclimb.corpus.reading import Reading
from mixclimb.corpus.survey import check_columns
from mixclimb.errors import BadInputError


class SampledSource(NamedTuple):
    """A source, or a whole corpus, which then has no name."""

    found: FoundSource
    columns: guesses.Columns
    reading: Reading
    domain_column: str | None
    """The one that an option names."""


def sample_sources(
    sources: list[FoundSource], text_columns: Sequence[str], domain_columns: Sequence[str], *, skip_damaged: bool
) -> list[SampledSource]:
    """Finds the text of each source. If it cannot, it names every source that is in doubt, and not only the first."""
    names = [each.name for each in sources]
    texts, domains = (
        by_source(text_columns, names, "--text-column"),
        by_source(domain_columns, names, "--domain-column"),
    )
    sampled, doubts = [], []
    for source in sources:
        columns = sample_columns(source.files, skip_damaged, among=len(sources))
        option = f"--text-column {source.name}=COLUMN" if source.name else "--text-column"
        named = texts.get(source.name, texts.get(""))
        try:
            text = text_column_of(columns, source.uri, named, option) if columns.rows else named or "text"
        except BadInputError as error:
            doubts.append(str(error))
            continue
        # A column that is named for all sources describes those that have it.
        shared = domains.get("") if not source.name or domains.get("") in columns.prose else None
        reading = Reading(text_column=text, skip_damaged=skip_damaged)
        sampled.append(SampledSource(source, columns, reading, domains.get(source.name, shared)))
    if doubts:
        raise BadInputError("\n".join(doubts))
    if "" in domains and not any(each.domain_column == domains[""] for each in sampled):
        raise BadInputError(f"--domain-column: none of the sources has a column {domains['']!r}")
    for each in sampled:
        _check_the_domain_column(each)
    return sampled


def _check_the_domain_column(source: SampledSource) -> None:
    """Refuses a column that none of a source's files has, or that any of a whole corpus's lacks, as a round would."""
    (name, _, files), _, reading, domain = source
    if domain and name:
        require_in_some_file(files, {domain: f"--domain-column {name}={domain}"}, skip_damaged=reading.skip_damaged)
    elif domain:
        needed = {reading.text_column: "--text-column", domain: "--domain-column"}
        check_columns(files, needed, skip_damaged=reading.skip_damaged)


def by_source(values: Sequence[str], names: list[str], option: str) -> dict[str, str]:
    """Reads an option's values, each of which is SOURCE=COLUMN or a COLUMN for all others, under the name ""."""
    columns = dict[str, str]()
    for value in values:
        name, column = value.split("=", 1) if "=" in value and any(names) else ("", value)
        if name and name not in names:
            raise BadInputError(f"{option} {value}: there is no source {name!r}; they are {listed(names)}")
        if columns.setdefault(name, column) != column:
            raise BadInputError(f"{option} names both {columns[name]} and {column}" + (f" for {name}" if name else ""))
    return columns


def text_column_of(columns: guesses.Columns, uri: str, named: str | None, option: str) -> str:
    """Returns the column of the text: the one that is `named`, or else the only one that it could be."""
    if columns.has_plain_text and not columns.rows:
        return named or "text"
    if named is None:
        if doubt := guesses.doubt_about_text(columns):
            raise BadInputError(f"{uri} {doubt}. Name the column of the text with {option}")
        return guesses.text_candidates(columns)[0]
    if named not in columns.names:
        present = listed(columns.names) or "none"
        remedy = f". Name another with {option}" if "=" in option else ""
        raise BadInputError(f"{uri} has no column {named!r} in all its files; its columns are {present}{remedy}")
    if named in columns.lists and named not in columns.strings:
        raise BadInputError(f"{uri} has lists in {named!r}; join each row's text into one string")
    return named
