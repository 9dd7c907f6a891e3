"""The paths of groups and projects, in which GitLab ignores case."""


def is_within(path: str, group_path: str) -> bool:
    """Whether it is the group, or lies in it at any depth."""
    return f"{path}/".lower().startswith(f"{group_path}/".lower())
