"""Results as flat records, which pandas.DataFrame takes as they are."""

import csv
import io
import json
import os
from typing import Any

from . import _program

Record = dict[str, Any]

NUMBER_COLUMNS = {"time_us": float, "ci_low_us": float, "ci_high_us": float, "nmse": float, "restarts": int}


class Variants(list[Record]):
    """A record for each variant that was tried: the winner, the others that passed by time, then those that failed.

    Each has the parameters, and `status`, `time_us`, `nmse`, `reason` and `winner`.
    """

    def __init__(self, report: dict[str, Any]) -> None:
        (result,) = report["results"]
        self.device: str = report["device"]["name"]
        #: The winner's parameters. None if no variant passed.
        self.best: dict[str, int | str] | None = (result["best"] or {}).get("config")
        records = [self._record(variant) for variant in result["variants"]]
        super().__init__(sorted(records, key=lambda r: (not r["winner"], r["status"] != "ok", r["time_us"] or 0)))

    def _record(self, variant: dict[str, Any]) -> Record:
        passed = variant["status"] == "ok"
        return {
            **variant["config"],
            "status": variant["status"],
            "time_us": variant["median_us"] if passed else None,
            "nmse": variant["nmse"] if passed else None,
            "reason": variant["reason"],
            "winner": variant["config"] == self.best,
        }


def results(
    db: str | os.PathLike[str] | None = None, *, history: bool = False, label: str | None = None
) -> list[Record]:
    """The rows of `vkbench export --format csv`: the latest time of each series or, with `history`, every point."""
    text = _program.run(["export", *_program.flags(format="csv", db=db, label=label), *["--history"] * history])
    rows: list[Record] = list(csv.DictReader(io.StringIO(text)))
    for row in rows:
        row.update({name: kind(row[name]) if row[name] else None for name, kind in NUMBER_COLUMNS.items()})
        row["config"] = json.loads(row["config"])
    return rows
