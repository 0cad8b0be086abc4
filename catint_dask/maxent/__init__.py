"""The tree of maximum-entropy classifiers."""
