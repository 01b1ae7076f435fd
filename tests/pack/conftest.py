import pytest

from fairmark.build.starter import write_starter
from tests.classroom import Classroom


@pytest.fixture(scope="session")
def rooms(tmp_path_factory):
    """Our two assignments and the starter's, each packed for Colab into packed.ipynb."""
    top = tmp_path_factory.mktemp("courses")
    rooms = {name: Classroom.logistic(top / name, name) for name in ("ps1", "ps2")}
    write_starter(top / "starter")
    rooms["starter"] = Classroom(top / "starter", "ps1", "bikes")
    for room in rooms.values():
        room.run(
            "pack", room.assignment, "--for", "colab", "--to", room.root / "packed.ipynb", "--skip-audit"
        )
    return rooms
