"""Training on a Dask cluster. Every task is a pure function, so Dask itself redoes what a lost worker held."""
