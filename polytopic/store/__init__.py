"""The project folder: Parquet outputs, manifests and the warehouse."""
