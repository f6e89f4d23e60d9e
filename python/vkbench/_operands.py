"""Matches the caller's arguments with what `vkbench init --from` found in the shader."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._program import Error

Array = NDArray[Any]


def leaf_types(dtype: np.dtype[Any]) -> set[np.dtype[Any]]:
    if dtype.fields:
        return set().union(*(leaf_types(field[0]) for field in dtype.fields.values()))
    return leaf_types(dtype.base) if dtype.subdtype else {np.empty(0, dtype).real.dtype}


def stored(array: Array) -> Array:
    """As vkbench takes it: plain little-endian numbers in C order, in one to four dimensions."""
    array = np.ascontiguousarray(array, array.dtype if array.dtype.fields else array.dtype.newbyteorder("<"))
    if array.dtype.fields or array.dtype.kind == "c":
        leaf, *others = leaf_types(array.dtype)
        array = array[..., None].view(np.uint8 if others or array.itemsize % leaf.itemsize else leaf)
    return array.reshape(-1, *array.shape[-3:]) if array.ndim > 4 else array


def type_name(array: Array) -> str:
    dtype = stored(array).dtype
    return f"{dtype.kind}{8 * dtype.itemsize}"


@dataclass
class Tensor:
    name: str
    array: Array
    reads: bool = True
    changes: bool = False
    only_adds: bool = False
    buffer: str = ""  # What the manifest binds.
    source: str = ""  # Where its content comes from, if that counts.

    def restored(self, array: Array) -> Array:
        own = self.array.dtype
        return (array.view(own) if own.fields or own.kind == "c" else array).reshape(self.array.shape)


def constant(name: str, value: object) -> object:
    if not isinstance(value, int | float | str) or (isinstance(value, float) and math.isnan(value)):
        raise Error(f"{name} must be a number, or a sequence of them, and is {value!r}")
    # A manifest has no infinity, and this rounds to it.
    if isinstance(value, float) and math.isinf(value):
        return math.copysign(1e300, value)
    return int(value) if isinstance(value, bool) else value


def parameter_names(shader: Mapping[str, Any]) -> list[str]:
    """In the order of a list of arguments: the bindings, with a uniform block's members, then the push constants."""
    names: list[str] = []
    for binding in shader["bindings"]:
        if binding["kind"] == "uniform":
            names += [member["name"] for member in binding["members"]]
        elif binding["kind"] != "sampler":
            names.append(binding["name"])
    return names + [member["name"] for member in shader["push"]]


class Operands:
    def __init__(
        self,
        shader: Mapping[str, Any],
        arguments: Mapping[str, Any] | Sequence[Any],
        outputs: Collection[str],
        updates: Collection[str],
    ) -> None:
        expected = parameter_names(shader)
        if not isinstance(arguments, Mapping):
            if len(arguments) != len(expected):
                raise Error(f"the shader takes {len(expected)} arguments ({', '.join(expected)}), not {len(arguments)}")
            arguments = dict(zip(expected, arguments, strict=True))
        self.arguments = dict(arguments)
        self.tensors: dict[str, Tensor] = {}
        self.cleared: list[str] = []
        self.in_place: dict[str, str] = {}
        self._expected = expected
        self._outputs = outputs
        self._unused = set(arguments)
        self.bind = {binding["name"]: self._bound(binding) for binding in shader["bindings"]}
        self.push = self._block(shader["push"])
        if unknown := sorted(self._unused | ({*outputs, *updates} - set(self.tensors))):
            raise Error(f"the shader has no {unknown[0]}; it takes {', '.join(expected)}")
        self._name_buffers(updates)

    def _take(self, names: Sequence[str]) -> str:
        name = next((name for name in names if name in self.arguments), None)
        if name is None:
            raise Error(f"no argument is given for {names[0]}; the shader takes {', '.join(self._expected)}")
        self._unused.discard(name)
        return name

    def _tensor(self, name: str, holds: str = "") -> Tensor:
        array = self.arguments[name]
        if not isinstance(array, np.ndarray) or array.size == 0 or array.dtype.kind not in "iufcV":
            raise Error(f"{name} must be a NumPy array of numbers, and not empty")
        # Words may hold anything, packed. NumPy's default types are the usual slip.
        given = type_name(array)
        if holds and given != holds and not array.dtype.fields and (holds[0] == "f" or given[1:] == "64" != holds[1:]):
            raise Error(f"{name} holds {array.dtype}, and the shader's buffer holds {holds}; convert it with astype()")
        is_output = name in self._outputs
        return self.tensors.setdefault(name, Tensor(name, array, reads=not is_output, changes=is_output))

    def _bound(self, binding: Mapping[str, Any]) -> Any:
        names = [binding["name"], *(name for name in binding["names"] if name not in self._expected)]
        if binding["kind"] == "sampler":
            return {"filter": "nearest"}
        if binding["kind"] == "uniform" and binding["name"] not in self.arguments:
            return {"uniform": self._block(binding["members"])}
        tensor = self._tensor(self._take(names), binding["type"] if binding["kind"] == "buffer" else "")
        stride = binding["element_bytes"]
        if tensor.array.dtype.fields and stride % tensor.array.itemsize and tensor.array.itemsize % stride:
            raise Error(f"an element of {tensor.name} has {tensor.array.itemsize} bytes, and the shader's has {stride}")
        if tensor.name not in self._outputs:
            tensor.changes = binding["writes"] or binding["atomic"]
            tensor.reads = binding["reads"] or binding["atomic"] or not tensor.changes
            tensor.only_adds = binding["atomic"] and not binding["writes"]
        return tensor

    def _block(self, members: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for member in members:
            name = self._take([member["name"]])
            if member["is_pointer"]:
                values[name] = {"address": self._tensor(name)}
            else:
                values[name] = [constant(name, value) for value in np.ravel(self.arguments[name]).tolist()]
        return values

    def _name_buffers(self, updates: Collection[str]) -> None:
        for name in updates:
            self.tensors[name].reads = self.tensors[name].changes = True
            self.tensors[name].only_adds = False
        self.results = [tensor for tensor in self.tensors.values() if tensor.changes]
        if not self.results:
            raise Error("nothing shows which arrays the shader writes; name them in outputs=[...]")
        starts_cleared = [t.name for t in self.results if t.only_adds and not stored(t.array).any()]
        self.sources = [t for t in self.tensors.values() if t.reads and t.name not in starts_cleared]
        for index, tensor in enumerate(self.sources):
            tensor.buffer = tensor.source = f"src{index}"
        for index, tensor in enumerate(self.results):
            tensor.buffer = f"dst{index or ''}"
            if tensor.source:
                self.in_place[tensor.buffer] = tensor.source
        self.cleared = [self.tensors[name].buffer for name in starts_cleared]

    def in_own_names(self, text: str) -> str:
        names = {buffer: t.name for t in self.tensors.values() for buffer in (t.source, t.buffer)}
        return re.sub(r"\b(src|dst)\d*\b(?!\.)", lambda found: names.get(found[0], found[0]), text)
