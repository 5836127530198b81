"""Keeps a corpus's text from acting as anything but text."""

import re

# Control characters, and those that turn the direction of what follows them.
_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_UNPRINTABLE = re.compile(f"[{_CONTROLS}]")
# A backslash is escaped only where it would be read as the start of an escape.
_TO_ESCAPE = re.compile(rf"[{_CONTROLS}\t\n\u2028\u2029]|\\(?=u[0-9a-f]{{4}})")
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")
# The last three would make a link of an address, or a list of a line.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&#$@]|:(?=//|\w+:)|(?<=[wW]{3})\.|^[-+=](?![\d.])|(?<=\d)[.)](?= |$)")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def escaped(name: str) -> str:
    """Writes each control character as its code, so that names which differ only in those stay apart."""
    return _TO_ESCAPE.sub(lambda mark: f"\\u{ord(mark[0]):04x}", name)


def unescaped(text: str) -> str:
    """Undoes `escaped`. The code of a character that it would not have escaped stays as it is."""

    def character(escape: re.Match[str]) -> str:
        found = chr(int(escape[1], 16))
        return found if found == "\\" or _TO_ESCAPE.match(found) else escape[0]

    return _ESCAPE.sub(character, text)


def one_line(text: str) -> str:
    return escaped(" ".join(text.split()))


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(lambda mark: f"\\{mark[0]}", one_line(text))
