import pytest

from tests.classroom import Classroom


@pytest.fixture(scope="session")
def rooms(tmp_path_factory):
    """Our two assignments and the starter's, each packed for Colab into packed.ipynb."""
    top = tmp_path_factory.mktemp("courses")
    rooms = {name: Classroom.logistic(top / name, name) for name in ("ps1", "ps2")}
    rooms["starter"] = Classroom.starter(top / "starter")
    for room in rooms.values():
        room.run(
            "pack", room.assignment, "--for", "colab", "--to", room.root / "packed.ipynb", "--skip-audit"
        )
    return rooms
