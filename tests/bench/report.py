# SPDX-License-Identifier: MIT
"""Figures as text, and as the chart."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape

from subjects import Samples

COLOURS = {"floor": "#8c959f", "SnuCL": "#0969da", "PoCL-Remote": "#bf8700"}
COLOURS |= {"as one device": COLOURS["SnuCL"], "PoCL alone": COLOURS["floor"]}


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} us"


def figure(samples: Samples | None) -> str:
    if samples and len(samples.values) == 1:
        return duration(samples.median)
    return f"{duration(samples.median)} ±{samples.spread:.0%}" if samples else "-"


def verdict(ratio: float, limit: float, at_least: bool = False) -> str:
    met = ratio >= limit if at_least else ratio <= limit
    return f"{ratio:.2f} ({'≥' if at_least else '≤'} {limit:g}: {'met' if met else 'MISSED'})"


def print_row(*cells: str) -> None:
    print(
        f"| {cells[0]:<44} | " + " | ".join(f"{cell:<15}" for cell in cells[1:]) + " |", flush=True
    )


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


@dataclass
class Chart:
    """For each operation, a bar for each column, on one logarithmic scale of the floor."""

    title: str
    groups: dict[str, dict[str, float]] = field(default_factory=dict)
    caption = "time as a multiple of the floor, on a logarithmic scale"

    def length(self, group: dict[str, float], value: float) -> float:
        """Of a bar, where the longest may have 1."""
        ratios = [
            time / times["floor"] for times in self.groups.values() for time in times.values()
        ]
        low, high = min(0.5, min(ratios) / 2), max(2.0, *ratios)
        return math.log(value / group["floor"] / low) / math.log(high / low)

    def label(self, value: float) -> str:
        return duration(value)

    def save(self, path: Path) -> None:
        left, span, bar, gap, top = 290, 380, 13, 12, 56

        def text(x: float, y: float, words: str, anchor: str = "start") -> str:
            return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'

        def box(x: float, y: float, width: float, colour: str) -> str:
            return f'<rect x="{x}" y="{y}" width="{width:.0f}" height="{bar - 2}" fill="{colour}"/>'

        parts = [text(10, 18, self.title)]
        for index, name in enumerate(next(iter(self.groups.values()))):
            colour = COLOURS[name]
            parts += [
                box(left + 120 * index, 30, bar, colour),
                text(left + 120 * index + 18, 40, name),
            ]
        y = top
        for name, times in self.groups.items():
            parts.append(text(left - 8, y + bar * len(times) / 2 + 3, name, "end"))
            for column, time in times.items():
                width = span * self.length(times, time)
                parts.append(box(left, y, width, COLOURS[column]))
                parts.append(text(left + width + 5, y + bar - 3, self.label(time)))
                y += bar
            y += gap
        parts.append(text(left, y + 6, self.caption))
        path.write_text(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + span + 70}" height="{y + 16}"'
            ' font-family="sans-serif" font-size="12" fill="#1f2328">\n'
            '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
        )


class SpeedUpChart(Chart):
    caption = "speed against one node of one core"

    def length(self, group: dict[str, float], value: float) -> float:
        return value / max(max(gains.values()) for gains in self.groups.values())

    def label(self, value: float) -> str:
        return f"{value:.2f}"
