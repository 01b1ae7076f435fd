"""Maps grading over a class, locally or on Dask."""
