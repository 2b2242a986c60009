"""Image files as densities of their pixels' colour and texture."""
