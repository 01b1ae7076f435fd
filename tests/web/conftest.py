from tests.marking.marked_class import markers, marking_class, room
from tests.web.keyboard import visit

__all__ = ["markers", "marking_class", "room", "visit"]
