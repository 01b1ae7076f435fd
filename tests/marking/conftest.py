from tests.marking.marked_class import markers, marking_class, room

__all__ = ["markers", "marking_class", "room"]
