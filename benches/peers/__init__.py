"""Rivals. Each is a program, run by a Python that has its package, whose output is JSON lines."""
