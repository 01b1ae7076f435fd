"""The hidden checks. Students never get this folder."""
