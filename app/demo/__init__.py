"""The Monday and Tuesday story, told through the real service and the sandbox."""
