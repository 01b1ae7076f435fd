"""Loading a configuration file from another folder, as nbgrader does for a course's root."""

from __future__ import annotations

from pathlib import Path

from nbgrader.apps.baseapp import NbGrader


def merge_config_file(app: NbGrader, path: Path) -> None:
    for config, _ in app._load_config_files(path.stem, str(path.parent), app.log, True):
        app.update_config(config)
