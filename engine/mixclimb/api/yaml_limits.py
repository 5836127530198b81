"""Refuses YAML that is small as it is written, but huge once its aliases and merge keys are written out."""

from collections.abc import Iterable

from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, Event, ScalarEvent

from mixclimb.errors import BadInputError

MOST_VALUES, MOST_CHARACTERS, MOST_LEVELS = 50_000, 2_000_000, 50


def refuse_oversized(events: Iterable[Event]) -> None:
    """Refuses YAML that passes a limit. It counts the parser's events, so that nothing has been built by then."""
    values = characters = 0
    # The values and characters under each anchor, or None until its end.
    sizes: dict[str | None, tuple[int, int] | None] = {}
    opened: list[tuple[str | None, int, int]] = []
    for event in events:
        line = f"line {event.start_mark.line + 1}"
        if isinstance(event, CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            sizes[event.anchor] = None
            values += 1
        elif isinstance(event, CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            sizes[anchor] = values - values_before, characters - characters_before
        elif isinstance(event, ScalarEvent):
            sizes[event.anchor] = 1, len(event.value)
            values, characters = values + 1, characters + len(event.value)
        elif isinstance(event, AliasEvent):
            # The loader names an alias that has no anchor.
            if (size := sizes.get(event.anchor, (1, 0))) is None:
                raise BadInputError(f"{line}: the alias *{event.anchor} is inside its own anchor")
            values, characters = values + size[0], characters + size[1]
        else:
            values += 1
        if len(opened) > MOST_LEVELS:
            raise BadInputError(f"{line}: it is nested too deeply to be a resource")
        if values > MOST_VALUES or characters > MOST_CHARACTERS:
            raise BadInputError(
                f"{line}: with its aliases and merge keys written out, it has more than {MOST_VALUES:,} values or "
                f"{MOST_CHARACTERS:,} characters, which is the limit for one file"
            )
