"""A progress bar for loops that turn out to be long."""

import sys
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 1.0


def progress(items: Collection[T], label: str) -> Iterator[T]:
    """Yield `items`, with a bar in a terminal or a notebook once a second has passed."""
    remaining = iter(items)
    deadline = time.monotonic() + QUIET_SECONDS
    for done, item in enumerate(remaining, 1):
        yield item
        if time.monotonic() >= deadline and done < len(items):
            from tqdm import tqdm

            watched = "ipykernel" in sys.modules or sys.stderr.isatty()
            yield from tqdm(
                remaining, label, total=len(items), initial=done, leave=False, disable=not watched
            )
