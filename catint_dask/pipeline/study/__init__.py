"""The commands that measure and look inside: evaluate, sweep, keywords and export."""
