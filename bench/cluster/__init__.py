"""Everything that talks to Dask from the client's side."""
