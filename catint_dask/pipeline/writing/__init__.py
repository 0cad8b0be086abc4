"""The writing step: every table of the result, part by part."""

from catint_dask.pipeline.writing.job import Job
from catint_dask.pipeline.writing.step import write_result

__all__ = ["Job", "write_result"]
