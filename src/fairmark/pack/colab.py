"""Each released notebook as one file that needs nothing beside it."""

from __future__ import annotations

import base64
import copy
import io
import mimetypes
import posixpath
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
from nbgrader.converters import Autograde

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files
from fairmark.basics.writing import replacing_file
from fairmark.build.audit import Audit
from fairmark.build.compile import compile_assignment
from fairmark.course.folder import QUIET, Course
from fairmark.course.submission import support_files
from fairmark.grading.environment import code_of
from fairmark.notebook import packed_cell
from fairmark.notebook.compiled import Compiled
from fairmark.pack.preflight import require_apart, require_audit, require_python
from fairmark.runner.policy import MIB

MAX_COMPRESSED = 10 * MIB
MAX_UNCOMPRESSED = 200 * MIB
_CELL_ID = "packed-files"
# In Markdown's ![text](address) and HTML's <img src="address">.
_PICTURE_ADDRESS = re.compile(r"""(!\[[^\]\n]*\]\(\s*|<img\b[^<>]*?\bsrc\s*=\s*["']?)([^\s"'()<>]+)""", re.I)


def pack_for_colab(
    course: Course, assignment: str, to: Path, *, audit: bool, say: Callable[[str], None]
) -> list[Path]:
    """`to` is a folder, or a file's name if it ends in .ipynb. Nothing is written unless all can be."""
    compiled = compile_assignment(course, assignment)
    require_python(compiled, "Colab")
    targets = _targets(compiled, to)
    for target in targets:
        require_apart(course, target)
    support = support_files(course, assignment)
    _archive(dict(support), {})  # too much data is refused before the audit, which takes longer
    auditor = Audit(course, assignment, compiled)
    if audit:
        require_audit(auditor)

    releases = {each.blueprint.name: each.release for each in compiled}
    notebooks = one_file_versions(course, assignment, releases, auditor.files).values()
    for target, notebook in zip(targets, notebooks, strict=True):
        with replacing_file(target) as file:
            file.write(notebook)
    if paths := course.settings.allow_paths:
        say(f"Not packed, as they are no part of the release: {', '.join(paths)} (c.Fairmark.allow_paths).")
    return targets


def one_file_versions(
    course: Course, assignment: str, notebooks: dict[str, NotebookNode], files: Files
) -> dict[str, bytes]:
    """Of these released notebooks, by name. `files` are the rest of the release."""
    converter = Autograde(coursedir=course.directory, config=course.config, log=QUIET)
    to_edit = converter.exclude_overwriting.get(assignment, [])
    rules = dict.fromkeys(files.keys() - support_files(course, assignment).keys(), packed_cell.REPLACE)
    rules |= dict.fromkeys([*to_edit, *(f"{name}.ipynb" for name in notebooks)], packed_cell.KEEP)
    versions = {}
    for name, notebook in notebooks.items():
        packed = _packed(notebook, files | _notebooks_run_by(name, notebooks), rules)
        versions[name] = f"{nbformat.v4.writes(packed)}\n".encode()
    return versions


def _targets(compiled: list[Compiled], to: Path) -> list[Path]:
    if to.suffix.lower() != ".ipynb":
        if to.is_file():
            raise FairmarkError(f"{to} is a file. Give --to a folder, or a name that ends in .ipynb.")
        return [to / f"{each.blueprint.name}.ipynb" for each in compiled]
    if len(compiled) > 1:
        raise FairmarkError(f"The assignment has {len(compiled)} notebooks, so give --to a folder.")
    return [to]


def _notebooks_run_by(name: str, notebooks: dict[str, NotebookNode]) -> Files:
    """The assignment's other notebooks that this one's code names, as `%run helper.ipynb` does."""
    needed = [name]
    for each in needed:  # it grows, since a helper may run a helper
        code = "\n".join(code_of(notebooks[each].cells))
        needed += [other for other in notebooks if f"{other}.ipynb" in code and other not in needed]
    return {f"{each}.ipynb": nbformat.v4.writes(notebooks[each]).encode() for each in needed[1:]}


def _packed(release: NotebookNode, files: Files, rules: dict[str, bytes]) -> NotebookNode:
    notebook = copy.deepcopy(release)
    # Colab has this one kernel. Grading puts the course's own back.
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            _embed_pictures(cell, files)
    if files:
        # Colab and Jupyter each have their own way of saying that a cell is collapsed.
        collapsed = {"cellView": "form", "jupyter": {"source_hidden": True}}
        cell = nbformat.v4.new_code_cell(
            packed_cell.cell_source(_archive(files, rules)),
            id=_CELL_ID,
            metadata={**collapsed, "id": _CELL_ID, "editable": False},
        )
        if notebook.nbformat_minor < 5:
            del cell["id"]
        notebook.cells.insert(0, cell)
    return notebook


def _embed_pictures(cell: NotebookNode, files: Files) -> None:
    """Colab draws text cells in the browser, which cannot see the kernel's files."""
    attached = {
        f"attachment:{name}": base64.b64decode(data)
        for name, versions in cell.get("attachments", {}).items()
        for media_type, data in versions.items()
        if media_type != "image/svg+xml"
    }

    def embed(found: re.Match[str]) -> str:
        name = posixpath.normpath(unquote(found[2]))
        content, media_type = attached.get(name) or files.get(name), mimetypes.guess_type(name)[0] or ""
        if content is None or not media_type.startswith("image/"):
            return found[0]
        return found[1] + packed_cell.picture_address(found[2], media_type, _read(content))

    cell.source = _PICTURE_ADDRESS.sub(embed, cell.source)


def _archive(files: Files, rules: dict[str, bytes]) -> bytes:
    """Undated, so that the same release always gives the same bytes."""
    sizes = {name: len(c) if isinstance(c, bytes) else c.stat().st_size for name, c in files.items()}
    if sum(sizes.values()) > MAX_UNCOMPRESSED:
        raise _too_large(sizes)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.comment = rules.get(name, b"")
            archive.writestr(entry, _read(files[name]), zipfile.ZIP_DEFLATED)
            if data.tell() > MAX_COMPRESSED:
                raise _too_large(sizes)
    return data.getvalue()


def _too_large(sizes: dict[str, int]) -> FairmarkError:
    names = sorted(sizes, key=sizes.__getitem__, reverse=True)[:3]
    largest = ", ".join(f"{name} ({sizes[name] / MIB:.1f} MiB)" for name in names)
    return FairmarkError(
        f"Not packed. A notebook can carry {MAX_COMPRESSED // MIB} MiB of files once they are compressed, "
        f"and {MAX_UNCOMPRESSED // MIB} MiB before. The largest here: {largest}. Use a sample of the data, "
        "or move it to a folder named in c.Fairmark.allow_paths and have the notebook download it where "
        "that folder is missing."
    )


def _read(content: bytes | Path) -> bytes:
    return content if isinstance(content, bytes) else content.read_bytes()
