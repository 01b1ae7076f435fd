"""What setup.sh installs: this very fairmark, and the course's packages at the versions installed here."""

from __future__ import annotations

import base64
import hashlib
import io
import sys
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

import fairmark
from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files
from fairmark.basics.text import decode
from fairmark.notebook import code_text

REQUIREMENTS_FILE = "requirements.txt"
# Students reach for these even where the instructor did not. If they are here, `fairmark grade` has them too.
_USUAL = ("numpy", "scipy", "pandas", "matplotlib", "seaborn", "sklearn", "sympy", "tqdm", "ipywidgets")


def package_files(root: Path, sources: Iterable[str], local: set[str]) -> Files:
    """`sources` is all of the course's code, and `local` names the modules that are its own files."""
    listed = _listed(root / REQUIREMENTS_FILE)
    pins = {name: pin for each in metadata.distributions() for name, pin in _pin(each) if name not in listed}
    imported = {name.partition(":")[0].partition(".")[0] for s in sources for name in code_text.imports(s)}
    providers = metadata.packages_distributions()
    lines = {str(requirement) for requirement in listed.values()}
    for module in {*imported, *_USUAL} - {*local, "fairmark", *sys.stdlib_module_names}:
        for name in set(map(canonicalize_name, providers.get(module, []))) - listed.keys():
            if name in pins:
                lines.add(pins[name])
            elif module in imported:
                # By its name alone, pip might fetch a stranger's package.
                raise FairmarkError(
                    f"The course imports {module}, which was installed from a folder or an address. Add a "
                    f"line `{name} @ ADDRESS` to {root / REQUIREMENTS_FILE}, or copy it beside the notebook."
                )
    return {
        "python-version": "{}.{}\n".format(*sys.version_info).encode(),
        REQUIREMENTS_FILE: _text(lines),
        "constraints.txt": _text(pins.values()),
        f"fairmark-{metadata.version('fairmark')}-py3-none-any.whl": _wheel(),
    }


def _listed(path: Path) -> dict[str, Requirement]:
    """What the course's own requirements.txt names, at the installed version unless it gives an address."""
    listed: dict[str, Requirement] = {}
    for line in decode(path.read_bytes())[0].splitlines() if path.is_file() else []:
        if not (text := line.partition(" #")[0].strip(" \t\\")) or text.startswith(("#", "-")):
            continue  # pip's own options speak of this machine
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            raise FairmarkError(f"{path} has the line {text!r}. Write `NAME` or `NAME @ ADDRESS`.") from None
        if (requirement.url or "").startswith("file:"):
            raise FairmarkError(f"{path} has the line {text!r}, but Gradescope will not have that file.")
        with suppress(metadata.PackageNotFoundError, InvalidVersion):
            if not requirement.url:
                requirement.specifier = SpecifierSet(f"=={_version(requirement.name)}")
        listed[canonicalize_name(requirement.name)] = requirement
    listed.pop("fairmark", None)
    return listed


def _pin(installed: metadata.Distribution) -> list[tuple[str, str]]:
    """Its name and its line, or nothing if no package index could supply it."""
    # conda records a build folder as the origin of packages that are on the index too.
    by_address = installed.read_text("direct_url.json") and "conda" not in (
        installed.read_text("INSTALLER") or ""
    )
    name = canonicalize_name(installed.metadata["Name"] or "fairmark")
    try:
        return [] if by_address or name == "fairmark" else [(name, f"{name}=={_version(name)}")]
    except InvalidVersion:
        return []


def _version(name: str) -> str:
    return Version(metadata.version(name)).public  # less a local part such as +cpu


def _text(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in sorted(lines)).encode()


def _wheel() -> bytes:
    """Made from the installed files, since there may be no source tree to build one from."""
    installed, package = metadata.distribution("fairmark"), Path(fairmark.__file__).parent
    paths = [
        path for path in sorted(package.rglob("*")) if path.is_file() and "__pycache__" not in path.parts
    ]
    files = {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}
    about = f"fairmark-{installed.version}.dist-info"
    files |= {
        f"{about}/{n}": (installed.read_text(n) or "").encode() for n in ("METADATA", "entry_points.txt")
    }
    files[f"{about}/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: fairmark\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    record = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    files[f"{about}/RECORD"] = _text([*record, f"{about}/RECORD,,"])
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as wheel:
        for name, content in files.items():
            wheel.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
