"""Confinement on Linux. It uses the standard library alone, as it runs in any assignment's Python."""
