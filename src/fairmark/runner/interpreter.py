"""What an assignment's kernelspec means on this machine."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager, NoSuchKernel

from fairmark.basics.errors import FairmarkError

_THIS_PYTHON = ("python", "python3", "python{}.{}".format(*sys.version_info))
_PLAIN_IPYKERNEL = [["-m", name, "-f", "{connection_file}"] for name in ("ipykernel_launcher", "ipykernel")]


@dataclass(frozen=True)
class Interpreter:
    spec: dict[str, Any]  # argv, env, language, interrupt_mode, resource_dir, and whether it is judged
    real_kernel: bool
    fresh: bool  # start each process by exec, not as a fork of a warm one

    def installation(self) -> list[str]:
        """What a real kernel must be able to read. Our own shell works that out for itself."""
        if not self.real_kernel:
            return []
        program, *arguments = self.spec["argv"]
        prefixes = {path.parents[1] for path in (Path(program), Path(program).resolve()) if path.parents[1:]}
        files = [word for word in arguments if os.path.isabs(word) and os.path.isfile(word)]
        folders = self.spec["env"].get("PYTHONPATH", "").split(os.pathsep)
        found = [program, *map(str, prefixes), self.spec["resource_dir"], *files, *folders]
        return [path for path in found if path not in ("", "/")]


def find_interpreter(
    kernel: str, runner: str, extra_arguments: Sequence[str] = (), judged: bool = False
) -> Interpreter:
    """`runner` is auto, fork, fresh or kernel."""
    try:
        found = KernelSpecManager().get_kernel_spec(
            NATIVE_KERNEL_NAME if kernel in ("", "python") else kernel
        )
    except NoSuchKernel:
        raise FairmarkError(
            f"The assignment asks for the kernel {kernel!r}, which is not installed. Install it, "
            "or set c.Execute.kernel_name to one that `jupyter kernelspec list` shows."
        ) from None
    program, *arguments = [word.replace("{resource_dir}", found.resource_dir) for word in found.argv]
    path = sys.executable if program in _THIS_PYTHON else shutil.which(program)
    if path is None:
        raise FairmarkError(f"The {kernel} kernel runs {program}, which is missing. Install it again.")
    arguments += extra_arguments
    spec = {
        "argv": [os.path.abspath(path), *arguments],
        "env": {name: Template(value).safe_substitute(os.environ) for name, value in found.env.items()},
        "language": found.language,
        "interrupt_mode": found.interrupt_mode,
        "resource_dir": found.resource_dir,
        "judged": judged,
    }
    plain = [word for word in arguments if word != "-Xfrozen_modules=off"] in _PLAIN_IPYKERNEL
    fresh = runner == "fresh" or (runner != "fork" and sys.platform != "linux")
    return Interpreter(spec, real_kernel=runner == "kernel" or not plain, fresh=fresh)
