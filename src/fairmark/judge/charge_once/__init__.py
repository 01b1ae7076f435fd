"""Charging a mistake once."""
