"""An autograder zip, laid out as Gradescope lays it out."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile


class Autograder:
    """This environment stands in for the one that setup.sh would build."""

    def __init__(self, room, root, *flags):
        self.root, archive = root, room.root / "autograder.zip"
        self.said = room.run("pack", room.assignment, "--for", "gradescope", "--to", archive, *flags)
        with zipfile.ZipFile(archive) as opened:
            for entry in opened.infolist():
                os.chmod(opened.extract(entry, root / "source"), entry.external_attr >> 16)
        shutil.copy(root / "source/run_autograder", root)
        (python := root / "venv/bin/python").parent.mkdir(parents=True)
        python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        python.chmod(0o755)

    def run(self, submitted, *prefix, code=0):
        shutil.rmtree(self.root / "submission", ignore_errors=True)
        shutil.copytree(submitted, self.root / "submission")
        done = subprocess.run(
            [*prefix, self.root / "run_autograder"],
            cwd=self.root,
            env={**os.environ, "AUTOGRADER_ROOT": str(self.root)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stdout + done.stderr
        assert code or "Traceback" not in done.stderr, done.stderr
        return json.loads((self.root / "results/results.json").read_text())


def marks(results):
    return {test["name"]: (test["score"], test["output"]) for test in results["tests"] if "score" in test}


def shown_at_once(results):
    return {test["name"]: test for test in results["tests"] if test["visibility"] == "visible"}
