"""Writes a manifest for the caller's shader and arrays, and has vkbench run it."""

import json
import os
import re
import tempfile
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _program
from ._operands import Operands, Tensor, stored, type_name
from ._records import Variants
from ._reference import Reference
from ._shader import describe

Count = int | str
WORKGROUP_AXES = ("LOCAL_SIZE_X", "LOCAL_SIZE_Y", "LOCAL_SIZE_Z")


def toml(value: Any) -> str:
    if isinstance(value, Tensor):
        return toml(value.buffer)
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{toml(k)} = {toml(v)}" for k, v in value.items() if v is not None) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value.item() if isinstance(value, np.generic) else value, ensure_ascii=False)


def declared(tensor: Tensor) -> dict[str, Any]:
    return {"type": type_name(tensor.array), "ne": stored(tensor.array).shape[::-1]}


def domain(tensor: Tensor, vary: bool | Collection[str]) -> list[int | float] | None:
    array = stored(tensor.array)
    # Integers are often indices or offsets, whose order matters.
    is_wanted = vary and array.dtype.kind == "f" if isinstance(vary, bool) else tensor.name in vary
    finite = array[np.isfinite(array)]
    if not is_wanted or finite.size == 0:
        return None
    # Floats that are all alike would hide a wrong index.
    if finite.min() == finite.max() and array.dtype.kind == "f":
        return sorted([finite.min().item() / 2, finite.min().item()]) if finite.any() else [-1, 1]
    return [
        finite.min().item(),
        min(finite.max().item(), 2**63 - 1) if array.dtype.kind == "u" else finite.max().item(),
    ]


def default_threads(shader: Mapping[str, Any], operands: Operands, resized: Collection[str]) -> list[int]:
    """One for each element, or texel, of the first result; or of the largest array, if that result is added to."""
    result = operands.results[0]
    if result.only_adds:
        result = max(operands.tensors.values(), key=lambda tensor: tensor.array.size)
    shape = list(result.array.shape)
    axes = max(
        axis + 1 for axis in range(3) if axis == 0 or shader["workgroup"][axis] > 1 or WORKGROUP_AXES[axis] in resized
    )
    for binding in shader["bindings"]:
        if binding["kind"] == "image" and operands.bind[binding["name"]] is result:
            axes = binding["dimensions"]
            shape = shape[:axes]
    inner = shape[::-1][: axes - 1]
    return [*inner, int(np.prod(shape[: len(shape) - len(inner)]))]


def parameter_values(name: str, given: Any) -> list[int | str]:
    if isinstance(given, str) or not isinstance(given, Iterable) or not (values := list(given)):
        raise _program.Error(f"{name} needs a list of the values to try")
    if all(isinstance(value, int | np.integer) for value in values):
        return [int(value) for value in values]
    return [repr(float(value)) if isinstance(value, int | float | np.number) else str(value) for value in values]


def tune(
    source: str | os.PathLike[str],
    arguments: Mapping[str, Any] | Sequence[Any],
    parameters: Mapping[str, Sequence[int | str]],
    *,
    reference: Callable[..., Any] | None = None,
    threads: Count | Sequence[Count] | None = None,
    groups: Count | Sequence[Count] | None = None,
    constraints: Sequence[str] = (),
    outputs: Collection[str] = (),
    updates: Collection[str] = (),
    vary: bool | Collection[str] = True,
    tolerance: float | Mapping[str, float] | None = None,
    within: int = 0,
    name: str = "kernel",
    language: str = "glsl",
    entry: str | None = None,
    compile: Sequence[str] | None = None,
    device: int | str | None = None,
    strategy: str | None = None,
    budget: int | None = None,
    time_limit: float | None = None,
    db: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Variants:
    """Verifies and times the variants of a compute shader. docs/python.md has more on each argument.

    source: the shader's text, or its path.
    arguments: arrays and numbers, by the shader's names or in its order. They are left as they are.
    parameters: the values to try for each macro or specialisation constant, or for LOCAL_SIZE_X, _Y and _Z.
    reference: takes the arguments, and returns what the shader should write.
    threads, groups: the invocations in all, or the workgroups; up to three numbers, or expressions of the parameters.
    """
    values = {key: parameter_values(key, given) for key, given in parameters.items()}
    if callable(constraints):
        raise _program.Error("constraints are a list of expressions, such as 'WG * ITEMS <= 1024 && ITEMS < WG'")
    if reference is None:
        warnings.warn("without a reference, variants are only compared with the first", stacklevel=2)
    with tempfile.TemporaryDirectory(prefix="vkbench-python-") as temporary:
        folder = Path(temporary)
        is_text = isinstance(source, str) and "\n" in source
        path = folder / f"{name}.{language}" if is_text else Path(source).absolute()
        if is_text:
            path.write_text(str(source).lstrip(), encoding="utf-8")
        text = "" if path.suffix == ".spv" or not path.is_file() else path.read_text(errors="replace")
        command = compile and [str(Path(word).absolute()) if os.path.isfile(word) else word for word in compile]
        shader = describe(
            path, text, values, _program.flags(entry=entry, compile=command and " ".join(map(toml, command))), folder
        )
        manifest = folder / f"{shader['name']}.toml"
        operands = Operands(shader, arguments, outputs, updates)
        answers = (
            None if reference is None else Reference(reference, operands, not isinstance(arguments, Mapping), folder)
        )

        (folder / "inputs").mkdir()
        (folder / "inputs/case.txt").write_text(f"{manifest.stem.upper()}()")
        sources = operands.sources or [Tensor("", np.zeros(1, np.float32))]
        for index, tensor in enumerate(sources):
            np.save(folder / f"inputs/src{index}.npy", stored(tensor.array))
        op = {
            "name": manifest.stem.upper(),
            "keys": {"shape": list(operands.results[0].array.shape) or [1]},
            "sources": [declared(tensor) | {"uniform": domain(tensor, vary)} for tensor in sources],
            **{
                t.buffer: declared(t) | {"within": within if t.array.dtype.kind in "iu" else None}
                for t in operands.results
            },
            "inputs": {"folders": ["inputs"]},
            "reference": {"inbox": answers.inbox.name} if answers else None,
            "tolerance": {"nmse": tolerance**2, "element": tolerance} if isinstance(tolerance, float) else tolerance,
        }

        resized = [
            name for name in WORKGROUP_AXES if name in values and name not in shader["spec_ids"] and name not in text
        ]
        workgroup = [
            axis if axis in resized else size for axis, size in zip(WORKGROUP_AXES, shader["workgroup"], strict=True)
        ]
        if isinstance(groups, Sequence) and not isinstance(groups, str):
            groups = [*groups, *[1] * (3 - len(groups))]
        is_guessed = threads is None and groups is None
        if is_guessed:
            threads = default_threads(shader, operands, values)
        dispatch = {
            "shader": path.name if is_text else str(path),
            "entry": shader["entry"],
            "compile": command,
            "bind": operands.bind or None,
            "push": operands.push or None,
            "workgroup": workgroup if resized else None,
            "threads": threads,
            "groups": groups,
        }
        kernel = {
            "schema": 1,
            "name": manifest.stem,
            "op": op,
            "in_place": operands.in_place or None,
            "clear": operands.cleared,
            "constraints": [constraints] if isinstance(constraints, str) else list(constraints),
            "params": {
                name: {
                    "values": given,
                    "default": shader["defaults"].get(name),
                    "spec_id": shader["spec_ids"].get(name),
                }
                for name, given in values.items()
            },
            "pass": [dispatch],
        }
        lines = [f"{key} = {toml(value)}\n" for key, value in kernel.items() if value is not None]
        manifest.write_text("".join(lines), encoding="utf-8")

        options = _program.flags(
            kernel=manifest,
            db=db or folder / "results.db",
            device=device,
            strategy=strategy or (None if budget or time_limit else "exhaustive"),
            budget=budget,
            time_limit=time_limit and f"{time_limit}s",
        )
        serve = answers.serve if answers else lambda: None

        def plain(message: str) -> str:
            message = re.sub(rf"{re.escape(str(manifest))}:\d+:\d+:? ", "", message).replace(f"{folder}/", "")
            hint = f". Without `threads`, it ran {threads} of them" if is_guessed and "not written" in message else ""
            return operands.in_own_names(message) + hint

        try:
            variants = Variants(json.loads(_program.run(["run", "--json", *options], progress, serve)))
        except _program.Error as error:
            raise _program.Error(plain(str(error))) from None
        for variant in variants:
            variant["reason"] = plain(variant["reason"])
        return variants
