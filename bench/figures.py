"""The tables and the chart of docs/performance.md, from the rows that compare.py measures."""

import math
from collections.abc import Iterator
from html import escape
from statistics import geometric_mean

# By case, as SET/NAME, and then by what was measured.
Rows = dict[str, dict[str, float]]

SETS = ("core", "pressure", "mlir", "library", "triton", "hopper", "reports", "losses")


def select(rows: Rows, key: str, prefix: str = "") -> dict[str, float]:
    return {name: row[key] for name, row in rows.items() if key in row and name.startswith(prefix)}


def summarize(label: str, values: dict[str, float]) -> str:
    worst, best = (pick(values, key=values.__getitem__) for pick in (min, max))
    return (
        f"| `{label}` | {len(values)} | {geometric_mean(values.values()):.2f}"
        f" | {values[worst]:.2f} `{worst}` | {values[best]:.2f} `{best}` |"
    )


def write_tables(rows: Rows) -> Iterator[str]:
    """For each thing measured, a Markdown table with a line for each set."""
    for key in dict.fromkeys(key for row in rows.values() for key in row):
        yield f"\n### {key}\n\n| set | cases | geometric mean | least | most |\n|---|---|---|---|---|"
        groups = {name: select(rows, key, f"{name}/") for name in (*SETS, "extra")}
        groups = {name: values for name, values in groups.items() if values}
        if len(groups) > 1:
            groups["all"] = select(rows, key)
        yield from (summarize(name, values) for name, values in groups.items())


def draw_chart(rows: Rows, title: str) -> Iterator[str]:
    """An SVG with a line for each set and a dot for each kernel, on a logarithmic scale."""
    left, right, top, step = 150, 740, 56, 34
    groups = {name: values for name in SETS if (values := select(rows, "speedup", f"{name}/"))}
    speedups = select(rows, "speedup").values()
    low, high = min(0.85, *speedups) / 1.02, max(1.2, *speedups) * 1.05
    bottom = top + step * len(groups)

    def place(speedup: float) -> str:
        return f"{left + (right - left) * math.log(speedup / low) / math.log(high / low):.1f}"

    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {bottom + 30}"'
        ' font-family="sans-serif" font-size="13" fill="#333">'
    )
    yield '<rect width="100%" height="100%" fill="#fff"/>'
    yield f'<text x="12" y="22" font-size="15" font-weight="bold">{escape(title)}</text>'
    yield (
        '<text x="12" y="42" fill="#666">A dot is a kernel, orange where ours is slower.'
        " A bar is the geometric mean of its set.</text>"
    )
    for tick in (tick for tick in (0.5, 0.7, 0.9, 1, 1.2, 1.5, 2, 3, 5) if low < tick < high):
        colour = "#555" if tick == 1 else "#ddd"
        yield f'<path d="M{place(tick)} {top}V{bottom}" stroke="{colour}"/>'
        yield f'<text x="{place(tick)}" y="{bottom + 18}" text-anchor="middle">{tick}×</text>'
    for line, (name, values) in enumerate(groups.items()):
        y, mean = top + step * line + step // 2, geometric_mean(values.values())
        yield f'<text x="12" y="{y + 4}">{name}</text>'
        yield f'<text x="{left - 20}" y="{y + 4}" text-anchor="end">{mean:.2f}×</text>'
        for index, (case, speedup) in enumerate(values.items()):
            colour = "#d55e00" if round(speedup, 2) < 1 else "#0072b2"
            yield (
                f'<circle cx="{place(speedup)}" cy="{y + index % 5 * 4 - 8}" r="4" fill="{colour}"'
                f' opacity=".65"><title>{escape(case)}: {speedup:.2f}</title></circle>'
            )
        yield f'<path d="M{place(mean)} {y - 14}v28" stroke="#111" stroke-width="2.5"/>'
    yield "</svg>"
