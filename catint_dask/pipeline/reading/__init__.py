"""The reading stage: from a catalog in any form to its tree, its documents and its rows."""

from catint_dask.pipeline.reading.stage import read_catalog

__all__ = ["read_catalog"]
