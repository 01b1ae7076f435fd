"""Running the lines that a test needs again, on other data, and putting the notebook back afterwards."""

from __future__ import annotations

import ast
import copy
import math
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..observe import files, fingerprints, recording
from . import afresh, origin, results
from .choose import affected, choose, leading_to
from .given import RerunPlan
from .given_data import Roles
from .history import RanCell
from .like_given import LikeGiven
from .lines import Line
from .replace import Notebook
from .running import Error, Loaders, Runner


class _Route:
    """The way from the replaced names to what a test looks at."""

    def __init__(self, notebook: Notebook, plan: RerunPlan) -> None:
        self.lines = lines = notebook.lines
        self.is_edited = notebook.is_edited
        self.wanted = notebook.reader.through_calls(plan.wanted)
        outputs = {line for line in lines if line.cell.record in plan.cells and not line.is_giving}
        self.chosen = choose(lines, self.wanted, outputs, len(lines))
        self.chosen |= set(filter(_is_always_run, lines))

        needed = self.wanted.union(*(line.reads for line in outputs))
        self.behind = outputs.union(leading_to(lines, needed))
        self.is_reached = bool(self.behind & affected(lines))
        self.loading = origin.loading_lines(lines)
        self.own = {line for line in self.behind - self.loading if line.is_own}

    def drawing_cells(self) -> int:
        """How many of the student's cells draw random numbers, if the answer goes on from another's."""
        if not any(line.cell.drew and "seed(" not in line.cell.source for line in self.own):
            return 0
        return len({line.cell for line in self.lines if line.is_own and line.cell.drew})


class Replay:
    """For one test. `first` has the notebook's names as its `cells` left them, and each run starts from that.

    A run makes new objects for whatever it changes, so `undo` need only put the names back.
    """

    def __init__(
        self, plan: RerunPlan, cells: Sequence[RanCell], names: dict[str, Any], first: dict[str, Any]
    ) -> None:
        self._plan = plan
        self._cells = list(cells)
        self._names = names
        self._first = first
        self._runner = Runner(names, first, plan)
        self._like_given = LikeGiven(plan, first, lambda name: self._as_given(name)[0])
        self._runs = 0
        self._files_at_first = files.stamps() if plan.recipe_of is not None else {}
        self._is_numbered: set[str] = set()  # the given tables whose rows are labelled 0, 1, 2
        self._recordings = ExitStack()
        self._recordings.enter_context(recording.forgetting())

    def as_given(self, name: str) -> tuple[Any, str]:
        """A copy of the value before any answer had it, and its fingerprint. It is made again if need be."""
        value, fingerprint = self._as_given(name)
        self._plan.inputs[name] = self._plan.inputs[name] or fingerprint  # while that is being learnt
        if hasattr(value, "reset_index") and value.index.equals(value.reset_index(drop=True).index):
            self._is_numbered.add(name)
        return value, fingerprint

    def _as_given(self, name: str) -> tuple[Any, str]:
        value = self._first.get(name)
        if self._is_untouched(name):
            return _copy_of(value), self._plan.inputs[name]
        notebook = Notebook(self._cells, self._first, self._plan)
        for *_, last in notebook.giving_lines(name)[:1]:
            end = notebook.lines.index(last) + 1
            # One more line that writes it, or it would be taken to be as it was.
            lines = [*notebook.lines, Line(last.cell, None, changes={name})]
            now = dict(self._names)
            self._runner.execute(lines[:end], choose(lines, [name], (), end), {})
            value = self._names.get(name)
            self._runner.set_names(now)
        return _copy_of(value), fingerprints.of_bytes(value, math.inf)

    def _is_untouched(self, name: str) -> bool:
        known = self._plan.inputs.get(name)
        return bool(known) and fingerprints.of_bytes(self._first.get(name), math.inf) == known

    def like_given(self, name: str, value: Any) -> Any:
        """A right answer may rely on rows being labelled by their places, as a sample's are not."""
        value = self._like_given.made(name, value)
        is_table = name in self._is_numbered and hasattr(value, "reset_index")
        return value.reset_index(drop=True) if is_table and value.index.dtype.kind == "i" else value

    def run(self, values: dict[str, Any], keep: Collection[str] = ()) -> dict[str, Any]:
        """The names in `keep` are the test's own, and stay as they are. It gives the fields of a `Rerun`."""
        plan = self._plan
        kept = {name: self._names[name] for name in keep if name in self._names}
        route = _Route(Notebook(self._cells, self._first, plan, values.keys()), plan)
        loaders: Loaders = {name: partial(_copy_of, value) for name, value in values.items()}
        errors = self._runner.execute(route.lines, route.chosen, loaders)
        if found_afresh := plan.found_afresh.get(str(self._runs)):
            results.put(afresh.unpacked(found_afresh), self._names, self._runner.files_before)

        remade = {name for line in route.chosen for name in line.writes} & self._names.keys()
        data = [name for name in remade if fingerprints.sort_of(self._names[name]) == "data"]
        variables = origin.variables_used(route.lines, route.own, route.loading, route.wanted, self._first)
        outcome = {
            "names": sorted(values),
            "error": next(iter(errors.values()), None),
            "fingerprints": {name: fingerprints.of_bytes(self._names[name]) for name in data},
            "is_reached": route.is_reached,
            "files": sorted(origin.files_used(route.own, route.loading)),
            "variables": sorted(variables),
            "holders": sorted(variables & origin.holders(route.loading, self._first)),
            "drawing_cells": route.drawing_cells(),
            "recipe": self._recipe(route, values, errors) if plan.recipe_of == self._runs else "",
        }
        self._runs += 1
        self._names.update(kept)
        return outcome

    def _recipe(self, route: _Route, values: dict[str, Any], errors: dict[Line, Error]) -> str:
        """Packed. Empty if the other data cannot be, or if a run from the top would be no fairer."""
        other_data = {name: afresh.packed(value) for name, value in values.items()}
        if route.is_edited or not all(other_data.values()):
            return ""
        seen = results.Results.seen_by(route.wanted, self._plan.cells, route.lines, self._names)
        written = files.changed(self._files_at_first, files.stamps()) - self._runner.files_before.keys()
        by_test = [name for name in written if Path(name).name in seen.file_names]
        left = origin.left_by_tests(route.lines, self._first)
        came_to = seen.read(self._names)
        recipe = afresh.Recipe(
            plan=replace(self._plan, found_afresh={}),
            lines=route.lines,
            chosen=route.chosen | route.behind | self._might_matter(route, values.keys()),
            behind=route.behind,
            roles=Roles(route.own, route.loading),
            values=other_data,
            left_by_tests={name: afresh.packed(self._first[name]) for name in left},
            files_of_test=files.read(by_test),
            results=seen,
            fingerprints={key: results.fingerprint_of(value) for key, value in came_to.items()},
            first_error=afresh.first_error(errors, route.behind),
        )
        return afresh.packed(recipe)

    def _might_matter(self, route: _Route, replaced: Collection[str]) -> set[Line]:
        """Every cell but a slow one that mentions nothing which it could have changed for the answer."""
        made = {name for line in route.behind for name in line.writes}
        made -= {name for name in replaced if self._is_untouched(name)}
        made = {name for name in made if fingerprints.sort_of(self._first.get(name)) != "code"}
        lines = [line for line in route.lines if line.statement and not line.is_giving]
        cells = {line.cell for line in lines if made & (line.reads | line.writes)}
        return {line for line in route.lines if line.cell in cells or line.cell.is_quick}

    def undo(self, keep: Collection[str] = ()) -> None:
        kept = {name: self._names[name] for name in keep if name in self._names}
        self._runner.set_names(self._first | kept)
        self._recordings.close()
        self._put_files_back()

    def _put_files_back(self) -> None:
        """In place, as a connection may have one open."""
        for name, content in self._runner.files_before.items():
            with suppress(OSError):
                if content is None:
                    Path(name).unlink(missing_ok=True)
                elif files.read([name])[name] != content:
                    Path(name).write_bytes(content)
        self._runner.files_before.clear()


def _is_always_run(line: Line) -> bool:
    """Whether or not anything was seen to need it. A seed belongs to no variable."""
    if line.statement is None:
        return True
    node = line.statement.node
    is_a_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    return is_a_call and not line.changes and "seed(" in line.statement.source


def _copy_of(value: Any) -> Any:
    with suppress(Exception):  # a connection, say
        return copy.deepcopy(value)
    return value
