"""Many texts through a model: streaming, processes and Dask."""
