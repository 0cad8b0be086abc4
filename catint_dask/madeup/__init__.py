"""Seeded made-up web directories of any size: for speed and memory, never for accuracy claims."""
