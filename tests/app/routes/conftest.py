from tests.support.routes import gitlab, project, recalled, service

__all__ = ["gitlab", "project", "recalled", "service"]
