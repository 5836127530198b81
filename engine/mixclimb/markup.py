"""Keeps a corpus's text from acting as anything but text."""

import re

# Control characters, and those that turn the direction of what follows them.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# The last three would make a link of an address, or a list of a line.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&#$@]|:(?=//|\w+:)|(?<=[wW]{3})\.|^[-+=](?![\d.])|(?<=\d)[.)](?= |$)")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(lambda mark: f"\\{mark[0]}", one_line(text))
