import os
import sys

from tests.classroom import FULL

# Root may open any folder, unless it gives up that right first.
WITHOUT_PRIVILEGE = """
import struct
from fairmark.cli.main import main
from fairmark.runner.sandbox import libc
libc.call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
main()
"""


def test_no_students_folder_vanishes(classic):
    for student in (".x", "closed", ".ipynb_checkpoints"):
        classic.hand_in(student)
    os.chmod(closed := classic.root / "submitted" / "closed", 0)
    try:
        output = classic.shell(sys.executable, "-c", WITHOUT_PRIVILEGE, "grade", "hw")
    finally:
        os.chmod(closed, 0o755)
    assert classic.scores(".x") == FULL
    assert "closed (unreadable)" in output
    assert "Permission denied" in output
    assert "checkpoints" not in output
    classic.grade()
    assert classic.scores("closed") == FULL
