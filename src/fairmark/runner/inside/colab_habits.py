"""Lets code that was written in Colab run here: its /content paths, and its imports of google.colab."""

from __future__ import annotations

import ast
import os
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

_WHOLE_PATH = re.compile(r"/content(?:/.*)?", re.DOTALL)
_PATH_IN_COMMAND = re.compile(r"""(?<![^\s"'=])/content(?:/[^\s"';|&<>]*|(?![^\s"';]))""")
_DRIVE = re.compile(r"^g?drive(?:/|$)(?:My ?Drive(?:/|$))?")
_COMMANDS = ("system", "getoutput", "run_line_magic")


def local_path(path: str, folder: str) -> str:
    """Where a path below /content lies in the working folder. Any folder on Drive stands for that one."""
    inner = path[len("/content/") :]
    parts = Path(_DRIVE.sub("", inner)).parts
    tails = [os.path.join(*parts[start:]) for start in range(len(parts))]
    found = next((tail for tail in tails if os.path.exists(os.path.join(folder, tail))), None)
    if found is None and _DRIVE.match(inner):
        found = parts[-1] if parts and "." in parts[-1] else ""
    local = os.path.join(folder, inner if found is None else found).rstrip("/")
    return f"{local}/" if path.endswith("/") else local


def package(folder: str) -> Any:
    """What `google` stands for. Uploading gives the files beside the notebook, and all else does nothing."""

    def upload(*_: Any, **__: Any) -> dict[str, bytes]:
        files = sorted(Path(folder).iterdir())
        data = [path for path in files if path.is_file() and not path.name.startswith((".", "selfcheck."))]
        return {path.name: path.read_bytes() for path in data if path.name != "timestamp.txt"}

    colab = MagicMock(name="google.colab")
    colab.files.upload = upload
    colab.drive.mount = colab.files.download = lambda *_, **__: None
    return SimpleNamespace(colab=colab)


class ColabHabits(ast.NodeTransformer):
    """Changes the syntax tree and not the text, so that messages still quote what the student wrote."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._guarded = False

    @property
    def _folder(self) -> str:
        return self._shell.starting_dir

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str) and _WHOLE_PATH.fullmatch(node.value):
            node.value = local_path(node.value, self._folder)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """Text that is compared is being used as text, and not to open a file."""
        for operand in (node.left, *node.comparators):
            if not isinstance(operand, ast.Constant):
                self.visit(operand)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        if method in _COMMANDS:
            for argument in node.args:
                if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                    argument.value = _PATH_IN_COMMAND.sub(self._in_command, argument.value)
        return node if method in ("startswith", "removeprefix") else self.generic_visit(node)

    def visit_Try(self, node: ast.Try) -> ast.AST:
        """A guarded import asks whether this is Colab, and must be told that it is not."""
        outer, self._guarded = self._guarded, True
        self.generic_visit(node)
        self._guarded = outer
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> Any:
        return self._imports(node, f"{node.module}.")

    def visit_Import(self, node: ast.Import) -> Any:
        return self._imports(node, "")

    def _imports(self, node: ast.Import | ast.ImportFrom, prefix: str) -> Any:
        if self._guarded or not all(f"{prefix}{a.name}.".startswith("google.colab.") for a in node.names):
            return node
        google = f"__import__('sys').modules[{__name__!r}].package({self._folder!r})"
        lines = []
        for alias in node.names:
            inner = f"{prefix}{alias.name}".removeprefix("google")
            if alias.name == "*":
                lines += [f"{name} = {google}.colab.{name}" for name in ("drive", "files", "output")]
            elif alias.asname or prefix:
                lines.append(f"{alias.asname or alias.name} = {google}{inner}")
            else:
                lines.append(f"google = {google}")
        statements = ast.parse("\n".join(lines)).body
        for part in (part for statement in statements for part in ast.walk(statement)):
            ast.copy_location(part, node)
        return statements

    def _in_command(self, path: re.Match[str]) -> str:
        return local_path(path[0], self._folder)
