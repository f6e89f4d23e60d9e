"""Answers vkbench's requests for expected results with the caller's function, in the caller's process."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._operands import Array, Operands, stored
from ._program import Error


class Reference:
    def __init__(self, function: Callable[..., Any], operands: Operands, by_position: bool, folder: Path) -> None:
        if not callable(function):
            raise Error("reference must be a function of the arguments, since they are varied: lambda x: 2 * x")
        self._function = function
        self._operands = operands
        self._by_position = by_position
        # Its name is part of the op, so that stored results go stale when the function gives others.
        digest = hashlib.sha256(b"".join(array.tobytes() for array in self._expected({}).values()))
        self.inbox = folder / f"inbox-{digest.hexdigest()[:16]}"
        self.inbox.mkdir()

    def _call(self, arguments: dict[str, Any]) -> Any:
        if self._by_position:
            return self._function(*arguments.values())
        accepted = inspect.signature(self._function).parameters
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
        for name, parameter in accepted.items():
            if (
                name not in arguments
                and parameter.default is parameter.empty
                and parameter.kind < parameter.VAR_POSITIONAL
            ):
                raise Error(f"the reference takes {name}, and the arguments are {', '.join(arguments)}")
        return self._function(**{name: value for name, value in arguments.items() if takes_all or name in accepted})

    def _expected(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """By the manifest's name for each result."""
        copies = {name: tensor.array.copy() for name, tensor in self._operands.tensors.items()}
        arguments = self._operands.arguments | copies | dict(inputs)
        returned = self._call(arguments)
        results = self._operands.results
        names = [tensor.name for tensor in results]
        if returned is None:
            unchanged = all(arguments[t.name].tobytes() == t.array.tobytes() for t in results)
            if unchanged and not inputs:
                raise Error("the reference returned nothing, and changed no result")
            returned = arguments
        elif self._by_position and isinstance(returned, list) and any(item is None for item in returned):
            returned = dict(zip(arguments, returned, strict=False))
        elif not isinstance(returned, Mapping):
            listed = list(returned) if isinstance(returned, tuple) else [returned]
            if len(listed) != len(names):
                raise Error(f"the reference gave {len(listed)} results, and the shader writes {', '.join(names)}")
            returned = dict(zip(names, listed, strict=True))
        expected = {}
        for tensor in results:
            if returned.get(tensor.name) is None:
                raise Error(f"the reference gave nothing for {tensor.name}")
            array = np.asarray(returned[tensor.name])
            if (
                array.size != tensor.array.size
                or array.squeeze().ndim > 1 < tensor.array.squeeze().ndim
                and array.squeeze().shape != tensor.array.squeeze().shape
            ):
                raise Error(f"the reference gave {tensor.name} the shape {array.shape}, and not {tensor.array.shape}")
            own = tensor.array.dtype
            needs_cast = own.fields or (own.kind in "fc" and array.dtype.kind != own.kind)
            expected[tensor.buffer] = stored(array.astype(own) if needs_cast else array)
        return expected

    def serve(self) -> None:
        for request in self.inbox.glob("*.request"):
            folder = Path(request.read_text())
            request.unlink()
            inputs = {t.name: t.restored(np.load(folder / f"{t.source}.npy")) for t in self._operands.sources}
            # Hard inputs are meant to reach the edges.
            with np.errstate(all="ignore"):
                for name, array in self._expected(inputs).items():
                    np.save(folder / f"{name}.npy", array)
            (folder / "answer").touch()
