# SPDX-License-Identifier: MIT
"""Has the sides take turns, and sets our build's figures beside the baselines'."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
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


@dataclass
class Row:
    show: Show
    is_speed: bool
    # For each run, the samples in the order of the builds.
    runs: list[Sequence[Samples]] = field(default_factory=list)

    def samples(self) -> Sequence[Samples]:
        """A process keeps to one speed, so its rounds hide most of the noise and count once."""
        if len(self.runs) == 1:
            return self.runs[0]
        return [Samples([run.median for run in runs]) for runs in zip(*self.runs, strict=True)]

    def cells(self) -> list[str]:
        ours, *baselines = self.samples()
        cells = [self.show(ours)]
        for theirs in baselines:
            cells += [self.show(theirs), against(ours, theirs, self.is_speed)]
        return cells


class Contest:
    """The first build is ours, and the others are baselines."""

    def __init__(self, builds: Sequence[Build], rounds: int, only: str) -> None:
        self.builds = builds
        self.rounds = rounds
        self.only = only
        self.has_match = False
        # Only those that a baseline can run too.
        self.rows: dict[str, Row] = {}
        # The index of the build that begins this run.
        self.first = 0

    def wants(self, row: str) -> bool:
        is_wanted = re.search(self.only, row) is not None
        self.has_match |= is_wanted
        return is_wanted

    def end_run(self) -> None:
        """A side's speed depends on what ran before it, so each run has another build first."""
        self.first = (self.first + 1) % len(self.builds)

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
        order = [*self.builds[self.first :], *self.builds[: self.first]]
        measures = {(name, ours): measure for name, measure in (others or {}).items()}
        for name, make in for_each_build.items():
            measures |= {(name, build): make(build) for build in order}
        results = take_turns(measures, warm_rounds or self.rounds, is_warm=warm_rounds > 0)
        for name in for_each_build:
            self.record(name, [results[name, build] for build in self.builds], show, is_speed)
        return {name: samples for (name, build), samples in results.items() if build is ours}

    def record(self, name: str, samples: Sequence[Samples], show: Show, is_speed: bool) -> None:
        """The samples are in the order of the builds."""
        self.rows.setdefault(name, Row(show, is_speed)).runs.append(samples)

    def print_baselines(self) -> None:
        ours, *baselines = (build.name for build in self.builds)
        if baselines and self.rows:
            columns = [cell for name in baselines for cell in (name, f"{ours} / {name}")]
            print_heading("Beside the baselines", ours, *columns)
            for name, row in self.rows.items():
                print_row(name, *row.cells())
