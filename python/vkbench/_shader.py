"""Asks `vkbench init --from` what a shader takes."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _program

MOST_SAMPLES = 4


def merge(shader: dict[str, Any], other: Mapping[str, Any]) -> None:
    known = {binding["name"]: binding for binding in shader["bindings"]}
    for binding in other["bindings"]:
        if binding["name"] not in known:
            shader["bindings"].append(binding)
            continue
        own = known[binding["name"]]
        # What one variant adds to must start the same for those that write it.
        if (own["atomic"] and not own["writes"]) or (binding["atomic"] and not binding["writes"]):
            own.update(atomic=True, writes=False)
        else:
            own.update({use: own[use] or binding[use] for use in ("reads", "writes", "atomic")})


def describe(
    path: Path, text: str, parameters: Mapping[str, Sequence[int | str]], options: Sequence[str], folder: Path
) -> dict[str, Any]:
    """What any of a few variants does. `defaults` are the macros of the first that compiles, and `name` suits an op."""
    macros = [name for name in parameters if not re.search(rf"constant_id[^;=]*(=[^;=]*)?\b{name}\s*=", text)]
    shader: dict[str, Any] = {}
    errors: list[_program.Error] = []
    for sample in range(min(max((len(parameters[name]) for name in macros), default=1), MOST_SAMPLES)):
        values = {name: parameters[name][sample % len(parameters[name])] for name in macros}
        defines = [f"--define={name}={value}" for name, value in values.items()]
        try:
            printed = _program.run(["init", f"{folder}/{sample}", f"--from={path}", "--json", *defines, *options])
        except _program.Error as error:
            errors.append(error)
            continue
        found = json.loads(printed)
        if shader:
            merge(shader, found["shader"])
        else:
            shader = found["shader"] | {"defaults": values, "name": Path(found["manifest"]).stem}
    if not shader:
        raise _program.Error(str(errors[0]).replace("as --define NAME=VALUE", "in `parameters`"))
    return shader
