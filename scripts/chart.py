#!/usr/bin/env python3
"""Draws docs/tokens.svg from the rows of docs/performance.md that time generating."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
ROW = re.compile(r"^\| ([^|]+) \| Generating([^|]*) \| ([\d,]+) \| ([\d,]+) \| ([\d.]+) \|", re.MULTILINE)
LEFT, LONGEST, TOP, STEP, BAR = 200, 400, 44, 42, 15
ALONE, EXEC = "#8c959f", "#0969da"


def bar(x: int, y: int, width: float, colour: str, label: str) -> str:
    return (f'<rect x="{x}" y="{y}" width="{width:.0f}" height="{BAR}" fill="{colour}"/>'
            f'<text x="{x + width + 6:.0f}" y="{y + 12}">{label}</text>')


def main() -> None:
    rows = ROW.findall((DOCS / "performance.md").read_text(encoding="utf-8"))
    widths = {text: float(text.replace(",", "")) for row in rows for text in row[2:4]}
    scale = LONGEST / max(widths.values())
    parts = ['<rect width="100%" height="100%" fill="#fff"/>',
             '<text x="10" y="24" font-weight="bold">Tokens a second, generating</text>',
             bar(LEFT + 40, 12, BAR, ALONE, "llama.cpp alone"), bar(LEFT + 190, 12, BAR, EXEC, "under vkbench exec")]
    for i, (model, context, alone, served, ratio) in enumerate(rows):
        y = TOP + i * STEP
        parts += [f'<text x="{LEFT - 8}" y="{y + 20}" text-anchor="end">{model}{context}</text>',
                  bar(LEFT, y, scale * widths[alone], ALONE, alone),
                  bar(LEFT, y + BAR + 1, scale * widths[served], EXEC, f"{served} ({ratio} times)")]
    head = (f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + LONGEST + 140}" height="{TOP + len(rows) * STEP}" '
            'font-family="sans-serif" font-size="13" fill="#1f2328">')
    (DOCS / "tokens.svg").write_text("\n".join([head, *parts, "</svg>\n"]), encoding="utf-8")


if __name__ == "__main__":
    main()
