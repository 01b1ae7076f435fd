"""Running a notebook's opening cells once, and leaving fork servers that have them behind them."""

from __future__ import annotations

import json
import logging
import socket
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files
from fairmark.runner.cells import run_cell
from fairmark.runner.channel import cell_request
from fairmark.runner.clock import Clock, Limit
from fairmark.runner.file_snapshot import FileSnapshot
from fairmark.runner.opening import Opening, OpeningCell, Stage, label
from fairmark.runner.outputs import Budget, CellOutputs, unread
from fairmark.runner.policy import MIB
from fairmark.runner.process import Lost
from fairmark.runner.student_process import Launcher, StudentProcess
from fairmark.runner.workspace import Workspace

log = logging.getLogger(__name__)

# A stage follows each cell that takes this long, so that a student who edits a later one still skips it.
_WORTH_A_STAGE = 0.2
_MOST_STAGES = 3  # each may hold data that later cells have replaced
_PATIENCE = 120


@dataclass
class OpeningPlan:
    """The cells that every student is given at the top of a notebook, and their surroundings."""

    kernel: str
    sources: list[str]
    place: str
    files: Files
    links: dict[str, str]


def share_opening(plan: OpeningPlan, launcher: Launcher, scratch: Path, resources: ExitStack) -> Opening:
    """`resources` takes what must stay open for as long as students are forked."""
    opening = Opening(len(Path(plan.place).parts), set(plan.files))
    stage, wanted = Stage(0, launcher, []), len(plan.sources)
    while stage.cells < wanted:
        # Not removed until the batch ends: students' copies of what the cells wrote are made from it.
        workspace = Workspace(scratch, plan.place, plan.files, plan.links)
        try:
            following = _StageRun(opening, stage, workspace, resources).run(plan.sources[:wanted])
        except (Lost, FairmarkError, OSError) as error:
            log.warning("The opening cells are run afresh for each student: %s", error)
            break
        if following:
            opening.stages.append(stage := following)
        else:  # the state is spoilt, so the cells before the one at fault are run again
            wanted = len(opening.cells)
    del opening.cells[stage.cells :]
    return opening


class _StageRun:
    def __init__(self, opening: Opening, previous: Stage, workspace: Workspace, resources: ExitStack) -> None:
        self._opening, self._previous, self._workspace = opening, previous, workspace
        self._policy = previous.launcher.policy
        self._control, self._theirs = socket.socketpair(type=socket.SOCK_DGRAM)
        resources.enter_context(self._control)

    def run(self, sources: list[str]) -> Stage | None:
        """None if a cell cannot be shared. The opening's `cells` then end just before it."""
        opening, previous, workspace = self._opening, self._previous, self._workspace
        del opening.cells[previous.cells :]
        workspace.reset(previous.changes)
        with self._theirs:
            process = StudentProcess(previous.launcher, workspace, Clock(), "", server=self._theirs.fileno())
        with closing(process):
            files = FileSnapshot(process.folders)
            for source in sources[previous.cells :]:
                cell, obstacle = self._run_cell(process, source)
                changes = None if obstacle else workspace.changes(*files.differences())
                if changes is None:
                    obstacle = obstacle or "writes outside its folder, or makes a link"
                    opening.obstacle = f"{label(source)} {obstacle}"
                    log.info("Opening cells are run afresh from here on: %s", opening.obstacle)
                    later = sources[len(opening.cells) + 1 :] if cell.run.completed else []
                    opening.unshared_seconds += cell.seconds + self._time(process, later)
                    return None
                cell.looked |= changes.names
                opening.cells.append(cell)
                if cell.seconds > _WORTH_A_STAGE and len(opening.stages) + 1 < _MOST_STAGES:
                    break
            assert changes
            launcher = self._share(process)
        return Stage(len(opening.cells), launcher, [*previous.changes, changes])

    def _run_cell(self, process: StudentProcess, source: str) -> tuple[OpeningCell, str]:
        policy, began = self._policy, process.clock.read()
        budget = Budget(policy.output_mb * MIB)
        budget.left -= sum(cell.output_bytes for cell in self._opening.cells)
        room = budget.left
        run = run_cell(process, cell_request(source), CellOutputs(budget), policy, policy.cell_seconds)
        cell = OpeningCell(source, run, process.clock.read() - began, room - budget.left)
        if not run.completed:
            return cell, "had to be stopped" if run.stopped else f"raises {run.raised}"
        report = process.ask({"report": True}, Limit(process.clock, _PATIENCE), unread())
        cell.looked, cell.listed, cell.imported = (
            set(report[key]) for key in ("looked", "listed", "imported")
        )
        cell.text = f"{source}\n{report['module_text']}"
        if process.has_children:
            return cell, "starts another process"
        if budget.displays:
            return cell, "shows something that a later cell can update"
        if self._workspace.root.parent.name in json.dumps(run.outputs):
            return cell, "shows the full path of its folder"
        return cell, report["obstacle"]

    def _time(self, process: StudentProcess, sources: list[str]) -> float:
        """Only to tell the instructor what the obstacle costs."""
        began = process.clock.read()
        for source in sources:
            if process.alive:
                run_cell(process, cell_request(source), unread(), self._policy, self._policy.cell_seconds)
        return process.clock.read() - began

    def _share(self, process: StudentProcess) -> Launcher:
        process.ask({"share": True}, Limit(process.clock, _PATIENCE), unread())
        self._control.settimeout(_PATIENCE)
        self._control.recv(1)
        self._control.settimeout(None)
        return replace(self._previous.launcher, control=self._control)
