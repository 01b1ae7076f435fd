"""Loading a course's graders/ folder."""

from __future__ import annotations

import importlib
import sys
import threading
import traceback
from dataclasses import dataclass
from pathlib import Path

from fairmark.authoring.exercise import Exercise
from fairmark.authoring.question import Question
from fairmark.basics.errors import FairmarkError
from fairmark.checks.exercises.key import FunctionKey, QuestionKey

PACKAGES = ("graders", "reference")
_importing = threading.Lock()


@dataclass
class Graders:
    root: Path
    seed: int
    exercises: dict[str, Exercise | Question]
    files: list[Path]  # all of the course that the graders are made from

    def find(self, name: str, variant: int = 0) -> Exercise | Question:
        if name not in self.exercises:
            known = ", ".join(self.exercises) or "none"
            raise FairmarkError(
                f"graders/ has no exercise {name!r} (it has: {known}). Add it, or correct the test cell."
            )
        return self.exercises[name]._variant(variant)

    def variants_of(self, name: str) -> range:
        return range(len(self.find(name)._variants))

    def key(self, name: str, variant: int = 0) -> FunctionKey | QuestionKey:
        """Worked out once, as every student of a variant gets the same inputs."""
        exercise = self.find(name, variant)
        try:
            return exercise._cached_key(self.seed)
        except Exception as error:
            raise FairmarkError(
                f"The grader of {name} fails: {explain(error, self.root)}. Correct it and run again."
            ) from error


def load_graders(root: Path, seed: int = 0) -> Graders:
    """Import every module in graders/ afresh, and gather the exercises that they define."""
    exercises: dict[str, Exercise | Question] = {}
    with _importing:
        _import_afresh_from(root)
        # Bytecode is trusted by size and whole seconds, which would miss a quick edit of one sign.
        earlier = sys.dont_write_bytecode
        sys.dont_write_bytecode = True
        try:
            for path in sorted((root / "graders").rglob("*.py")):
                if not any(part.startswith(".") for part in path.relative_to(root).parts):
                    _gather(path, root, exercises)
        finally:
            sys.dont_write_bytecode = earlier
        return Graders(root, seed, exercises, _files(root))


def _import_afresh_from(root: Path) -> None:
    """Forget the modules of any course that was loaded before, and put this one first on the path."""
    for name in list(sys.modules):
        if name.split(".")[0] in PACKAGES:
            del sys.modules[name]
    others = [entry for entry in sys.path if entry != str(root)]
    sys.path[:] = [str(root), *others]
    importlib.invalidate_caches()


def _gather(path: Path, root: Path, exercises: dict[str, Exercise | Question]) -> None:
    relative = path.relative_to(root)
    name = ".".join(relative.with_suffix("").parts).removesuffix(".__init__")
    try:
        module = importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise FairmarkError(
            f"{relative} does not import: {explain(error, root)}. Correct it and run again."
        ) from error
    for value in vars(module).values():
        if not isinstance(value, Exercise | Question):
            continue
        if exercises.setdefault(value.name, value) is not value:
            raise FairmarkError(f"{relative} defines a second exercise named {value.name!r}. Rename one.")


def _files(root: Path) -> list[Path]:
    files = {path for package in PACKAGES for path in (root / package).rglob("*") if path.is_file()}
    for name, module in list(sys.modules.items()):
        # Other modules that are importable only because the course folder is on the path.
        path = Path(getattr(module, "__dict__", {}).get("__file__") or "/")
        if not path.is_relative_to(root):
            continue
        top_level = Path(path.relative_to(root).parts[0]).stem
        if top_level == name.split(".")[0]:
            files.add(path)
    return sorted(path for path in files if "__pycache__" not in path.parts and path.exists())


def explain(error: BaseException, root: Path) -> str:
    """An exception on one line, with the last place in the course's own code that it passed through."""
    folders = tuple(str(root / package) for package in PACKAGES)
    place = ""
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename.startswith(folders):
            place = f" ({Path(frame.filename).relative_to(root)}, line {frame.lineno})"
    text = " ".join(str(error).split())
    return f"{type(error).__name__}: {text}{place}"
