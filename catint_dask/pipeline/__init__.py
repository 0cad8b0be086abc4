"""The stages of a job on Dask. No other package imports Dask."""
