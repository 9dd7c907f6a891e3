from tests.support.team import model, team

__all__ = ["model", "team"]
