"""Reading and writing a user's file, with the one set of messages for what can go wrong."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from symbell.errors import InvalidInput, TooLarge
from symbell.model.labels import shown


def read_text(path: str | os.PathLike[str], limit: int) -> str:
    name = shown(os.fspath(path))
    try:
        with open(path, encoding="utf-8-sig") as stream:
            text = stream.read(limit + 1)
    except OSError as error:
        raise InvalidInput(f"Cannot read {name}: {error.strerror}.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InvalidInput(f"{name} is not UTF-8 text. Save it again as UTF-8.")
    if len(text) > limit:
        raise TooLarge(f"{name} is past the limit of {limit // 2**20} MiB.")
    return text


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"Cannot write {shown(os.fspath(path))}: {error.strerror}.") from None
