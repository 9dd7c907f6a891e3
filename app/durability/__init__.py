"""Where the service keeps its state, and how that state outlives an instance."""
