"""Turns a program into a record. The only part that knows cargo."""
