"""Statistics for both containers: PCA with a point per object, group tests and outliers."""
