# SPDX-License-Identifier: MIT
"""Has the sides take turns, and sets our build's figures beside the baselines'."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

from report import figure, print_heading, print_row
from subjects import Build, Measure, Samples

Side = TypeVar("Side", bound=Hashable)
Show = Callable[[Samples], str]


def take_turns(
    measures: Mapping[Side, Measure], rounds: int, is_warm: bool = False
) -> dict[Side, Samples]:
    """An extra round warms up. The order alternates, so that no side always follows another."""
    results = {side: Samples([]) for side in measures}
    for counted in range(int(is_warm), rounds + 1):
        for side in reversed(list(measures)) if counted % 2 else measures:
            value = measures[side]()
            if counted:
                results[side].values.append(value)
    return results


def against(ours: Samples, theirs: Samples, is_speed: bool) -> str:
    """Marks medians that are further apart than their two spreads together."""
    lead = ours.median - theirs.median if is_speed else theirs.median - ours.median
    noise = ours.spread * ours.median + theirs.spread * theirs.median
    mark = " SLOWER" if lead < -noise else " faster" if lead > noise else ""
    return f"{ours.median / theirs.median:.2f}{mark}"


class Contest:
    """The first build is ours, and the others are baselines."""

    def __init__(self, builds: Sequence[Build], rounds: int, only: str) -> None:
        self.builds = builds
        self.rounds = rounds
        self.only = only
        self.rows: list[list[str]] = []

    def wants(self, row: str) -> bool:
        return re.search(self.only, row) is not None

    def run(
        self,
        for_each_build: Mapping[str, Callable[[Build], Measure]],
        others: Mapping[str, Measure] | None = None,
        show: Show = figure,
        is_speed: bool = False,
        warm_rounds: int = 0,
    ) -> dict[str, Samples]:
        """Returns our build's samples and those of the others, by their names.

        A caller that has warmed all sides up says how many rounds it wants.
        """
        ours = self.builds[0]
        measures = {(name, ours): measure for name, measure in (others or {}).items()}
        for name, make in for_each_build.items():
            measures |= {(name, build): make(build) for build in self.builds}
        results = take_turns(measures, warm_rounds or self.rounds, is_warm=warm_rounds > 0)
        for name in for_each_build:
            self.record(name, [results[name, build] for build in self.builds], show, is_speed)
        return {name: samples for (name, build), samples in results.items() if build is ours}

    def record(self, name: str, samples: Sequence[Samples], show: Show, is_speed: bool) -> None:
        """The samples are in the order of the builds."""
        row = [name, show(samples[0])]
        for theirs in samples[1:]:
            row += [show(theirs), against(samples[0], theirs, is_speed)]
        self.rows.append(row)

    def print_baselines(self) -> None:
        ours, *baselines = (build.name for build in self.builds)
        if baselines and self.rows:
            columns = [cell for name in baselines for cell in (name, f"{ours} / {name}")]
            print_heading("Beside the baselines", ours, *columns)
            for row in self.rows:
                print_row(*row)
