"""What a test can see of a run: variables, the output of cells, and files."""

from __future__ import annotations

import inspect
import math
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ..observe import files, fingerprints, recording
from ..source import flow
from .lines import Line, file_names, seen_to_be_set

_OUTPUT = "output of "
_FILE = "file "


@dataclass
class Results:
    """Which of them one test looks at."""

    variables: set[str]
    cells: Collection[str]
    file_names: set[str]

    @classmethod
    def seen_by(
        cls, wanted: set[str], cells: Collection[str], lines: Sequence[Line], names: dict[str, Any]
    ) -> Results:
        """Data speaks for itself. A function or an object may also draw on what it was made from."""
        variables = set(wanted)
        for line in reversed(lines):
            made = line.writes & variables & names.keys()
            if any(fingerprints.sort_of(names[name]) != "data" for name in made):
                variables |= line.reads
        written = {name for line in lines for name in line.writes}
        written |= seen_to_be_set(lines)
        return cls(variables & written, cells, file_names(wanted))

    def has_function(self, names: dict[str, Any]) -> bool:
        """One of the notebook's own. A class has its data in its objects."""
        values = [names[name] for name in self.variables & names.keys()]
        return any(inspect.isfunction(value) and not fingerprints.is_imported(value) for value in values)

    def read(self, names: dict[str, Any]) -> dict[str, Any]:
        values = {}
        for name in self.variables & names.keys():
            # A magic may keep anything, such as a database.
            if fingerprints.sort_of(names[name]) != "code" or name == flow.SHELL:
                values[name] = names[name]
        for cell in self.cells:
            values[_OUTPUT + cell] = recording.of_cell(cell)
        if self.file_names:
            paths = [path for path in files.stamps() if os.path.basename(path) in self.file_names]
            values |= {_FILE + path: content for path, content in files.read(paths).items()}
        return values


def fingerprint_of(value: Any) -> str:
    """Empty if there is no telling."""
    if fingerprints.sort_of(value) == "code":
        return ""
    return fingerprints.of_value(value) or fingerprints.of_bytes(value, math.inf)


def put(values: dict[str, Any], names: dict[str, Any], files_before: files.Contents) -> None:
    """Put in place what `Results.read` gave in another process. `files_before` gathers the old files."""
    for key, value in values.items():
        if key.startswith(_OUTPUT):
            recording.set_cell(key.removeprefix(_OUTPUT), value)
        elif key.startswith(_FILE):
            path = key.removeprefix(_FILE)
            files_before.setdefault(path, files.read([path])[path])
            files.write({path: value})
        else:
            names[key] = value
