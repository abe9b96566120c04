"""Users' text on a page."""

import re

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~$&]|^\s*[-+=]|(?<=^\d)[.)](?=\s)", re.MULTILINE)
# Icons, emoji and bare links are found after escapes are undone, so an invisible character has to break them.
_SHORTHAND = re.compile(r"(:(?=[\w/+-])|@(?=\w)|\bwww(?=\.))")


def plain(text: object) -> str:
    """Markdown that shows `text` as it is."""
    escaped = _MARKUP.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", str(text))
    return _SHORTHAND.sub("\\1\u2060", escaped.replace(":\\_", ":\u2060\\_"))
