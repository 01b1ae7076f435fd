"""What is left out to import nbgrader quickly is still there for whoever asks."""

import subprocess
import sys
import zipfile

PROGRAM = """
import sys
from fairmark.nbcompat.quick_import import import_nbgrader
import fairmark.batch.cluster_worker
assert "nbgrader" not in sys.modules, "a Dask scheduler would import it"
import_nbgrader()
assert "setuptools" not in sys.modules
from nbgrader.utils import unzip
unzip("work.zip", ".")
from setuptools.archive_util import UnrecognizedFormat
"""


def test_nbgrader_still_unpacks_archives(tmp_path):
    with zipfile.ZipFile(tmp_path / "work.zip", "w") as archive:
        archive.writestr("a.txt", "handed in")
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, check=True, timeout=120)
    assert (tmp_path / "a.txt").read_text() == "handed in"
