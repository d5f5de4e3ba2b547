"""Other people's arrays: reading any framework's without importing it, and their layouts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from symbell.errors import InvalidInput
from symbell.model.labels import quoted

Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]


class Precision(NamedTuple):
    """A float type. Of two, the larger is the coarser."""

    epsilon: float
    tiny: float
    largest: float
    name: str


DOUBLE = Precision(2.0**-52, 2.0**-1022, 1e308, "float64")
SINGLE = Precision(2.0**-23, 2.0**-126, 3e38, "float32")
HALF = Precision(2.0**-10, 2.0**-14, 65504.0, "float16")
BRAIN = Precision(2.0**-7, 2.0**-126, 3e38, "bfloat16")
PRECISIONS = {p.name: p for p in (DOUBLE, SINGLE, BRAIN, HALF)}
UNREADABLE = (TypeError, ValueError, OverflowError)
_BY_SIZE = {2: HALF, 4: SINGLE}


def precision_named(dtype: object) -> Precision | None:
    """From a NumPy, PyTorch, JAX or TensorFlow dtype, or its name."""
    text = "float64" if dtype is float else str(dtype)
    return next((p for name, p in PRECISIONS.items() if name in text), None)


def read(x: Any) -> tuple[Floats, Precision]:
    """The numbers in an array, a tensor, a number or nested sequences of them, and their type.

    Raises one of `UNREADABLE` for anything else.
    """
    if isinstance(x, np.ndarray | np.generic) and x.dtype.kind in "fiub":
        precision = _BY_SIZE.get(x.dtype.itemsize, DOUBLE) if x.dtype.kind == "f" else DOUBLE
        return np.array(x, dtype=float), precision
    if hasattr(x, "dtype") and x.dtype != object:
        numbers = np.array(x.tolist() if hasattr(x, "tolist") else x)
        if numbers.dtype.kind not in "fiubc" or numbers.imag.any():
            raise TypeError(f"its dtype is {x.dtype}")
        single = "complex64" in str(x.dtype)
        return numbers.real.astype(float), SINGLE if single else precision_named(x.dtype) or DOUBLE
    if x is None or isinstance(x, str | bytes | Mapping):
        raise TypeError(f"it is {quoted(x)}")
    if not isinstance(x, Iterable):
        return np.array(float(x)), DOUBLE
    items = list(x)
    if all(type(item) in (float, int, bool) for item in items):
        return np.array(items, dtype=float), DOUBLE
    parts, precisions = zip(*map(read, items), strict=True)
    if len(shapes := dict.fromkeys(part.shape for part in parts)) > 1:
        raise ValueError(f"its items have the shapes {' and '.join(map(str, shapes))}")
    return np.array(parts), max(precisions)


LAYOUTS = ("T", "TB", "BT", "BT1", "TB1", "T1")


@dataclass(frozen=True)
class Layout:
    """The axes of a function's trajectories. Inside the oracle they are always (B, T)."""

    name: str = "T"

    def __post_init__(self) -> None:
        if self.name not in LAYOUTS:
            raise InvalidInput(
                f"Unknown layout {quoted(self.name)}. Choose from {', '.join(LAYOUTS)}."
            )

    @property
    def batched(self) -> bool:
        return "B" in self.name

    def arranged(self, x: Any, axes: str) -> Any:
        """An array with these inner axes, as the function sees it. "B_" is one a sequence."""
        if axes not in ("BT", "B_"):
            return x
        x = x[0] if not self.batched else x.T if self.name.startswith("TB") else x
        return np.asarray(x)[..., None] if self.name.endswith("1") else x

    def restored(self, x: Any, axes: str) -> Any:
        """The inverse of `arranged`."""
        if axes != "BT":
            return x
        x = x[..., 0] if self.name.endswith("1") else x
        return x[None] if not self.batched else x.T if self.name.startswith("TB") else x

    def subscript(self, index: tuple[int, ...], axes: str) -> str:
        """An inner index as the function's author would write it."""
        if axes == "BT":
            index = tuple(index[axes.index(axis)] for axis in self.name.rstrip("1"))
        return f"[{', '.join(map(str, index))}]" if index else ""
