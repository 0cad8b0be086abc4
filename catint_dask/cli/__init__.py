"""The `catint` command."""
