"""What is installed where an assignment's notebooks run, so that an upgrade leads to a regrade."""

from __future__ import annotations

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.grading.bundle import Bundle
from fairmark.runner.interpreter import find_interpreter

_ASK = "import json, sys; print(json.dumps([sys.version_info[:2], sys.path[1:]]))"
_PATIENCE = 30


def kernel_packages(bundle: Bundle) -> tuple[list[tuple[str, Path]], list[object]]:
    """The first file of each library that the assignment imports, and every package's name and version.

    All count, as a student may import any, and a library's results depend on those that it uses.
    """
    libraries = {module.partition(":")[0].partition(".")[0] for module in bundle.preload}
    files: list[tuple[str, Path]] = []
    names: list[object] = []
    for kernel in sorted(set(bundle.kernels.values())):
        version, folders = _ask(kernel, bundle)
        names.append(version)
        for folder in folders:
            names += sorted(path.name for path in folder.glob("*.*-info"))
            for library in sorted(libraries):
                paths = (folder / f"{library}.py", folder / library / "__init__.py")
                files += [(library, path) for path in paths if path.is_file()]
    return files, names


def _ask(kernel: str, bundle: Bundle) -> tuple[list[int], list[Path]]:
    """A kernel's version of Python, and where it finds modules. Nothing, if it is no Python here."""
    with suppress(FairmarkError, OSError, ValueError, subprocess.SubprocessError):
        spec = find_interpreter(kernel, bundle.runner).spec
        program = spec["argv"][0]
        if Path(program).name.startswith("python"):
            inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
            environment = inherited | bundle.policy.environment | spec["env"]
            said = subprocess.run(
                [program, "-c", _ASK], env=environment, capture_output=True, timeout=_PATIENCE
            )
            version, folders = json.loads(said.stdout)
            return version, list(map(Path, folders))
    return [], []
