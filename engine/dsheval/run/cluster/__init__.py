"""The same steps on the workers of a Dask scheduler, with no shared disk. The records stay with the coordinator."""
