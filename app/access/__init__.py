"""Who is asking, and the one view of memory, runs and jobs that routes, pages and tools get."""
