"""Catalogs as data: the tree, documents, identity, and a reader for each format."""
