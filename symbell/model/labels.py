"""The names of states and actions. A name is matched by its text, and is always shown as text."""

from __future__ import annotations

import difflib
import numbers
import re
import unicodedata
from collections.abc import Hashable, Iterable
from typing import TypeAlias

Label: TypeAlias = Hashable

_LATEX_SPECIALS = {
    **{c: "\\" + c for c in "#$%&_{}"},
    **{c: "{" + c + "}" for c in "<>|*"},
    "\\": r"\backslash ",
    "~": r"{\sim}",
    "^": r"\hat{\ }",
}


def plain_label(label: object) -> Label:
    """NumPy's integers and strings as Python's, and lists as tuples."""
    if type(label) in (str, int, bool):
        return label
    if isinstance(label, list) or type(label) is tuple:
        return tuple(map(plain_label, label))
    if isinstance(label, numbers.Integral) and hasattr(label, "dtype"):
        return int(label)
    return str(label) if isinstance(label, str) and hasattr(label, "dtype") else label


def key(label: Label) -> str:
    """What two spellings of one name share: stray spaces and Unicode forms do not count."""
    return unicodedata.normalize("NFC", " ".join(str(label).split()))


def shown(label: Label) -> str:
    """A name that cannot steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(label))


def latex(label: Label) -> str:
    r"""A name in mathematics mode. Specials stand outside \text, where MathJax reads escapes."""
    pieces = re.split(r"([#$%&_{}<>|*\\~^])", shown(label))
    return "".join(_LATEX_SPECIALS.get(p) or rf"\text{{{p}}}" for p in pieces if p) or "{}"


def quoted(value: object) -> str:
    """Something that the user gave, cut to fit in a message."""
    try:
        text = repr(value)
    except (ValueError, RecursionError):  # Python will not print a very long integer
        return f"a very long {type(value).__name__}"
    return shown(text if len(text) <= 60 else f"{text[:45]}…{text[-10:]}")


def listed(labels: Iterable[object], most: int = 8) -> str:
    labels = list(labels)
    rest = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(map(quoted, labels[:most])) + rest


def suggestion(found: object, known: Iterable[object]) -> str:
    """The nearest known name, or else a list of them."""
    names = {key(name).casefold(): name for name in known}
    close = difflib.get_close_matches(key(found).casefold()[:80], list(names)[:2000], 1)
    if close:
        return f"Did you mean {quoted(names[close[0]])}?"
    return f"Choose from {listed(names.values())}." if names else "There are none."
