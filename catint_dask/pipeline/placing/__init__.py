"""Placing: the stages that apply a model to a source catalog."""

from catint_dask.pipeline.placing.stages import place, train_and_place

__all__ = ["place", "train_and_place"]
