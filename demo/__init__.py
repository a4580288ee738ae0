"""Plays a rendered drive to the real nodes. `make demo` runs it."""
