"""The queue, the worker and its supervisor. They know no task's meaning."""
