"""Merge one catalog into another."""
