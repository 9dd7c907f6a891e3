"""What the service tells `connect` and `doctor`, whose own token may not be the bot's."""

from pydantic import BaseModel


class GroupHook(BaseModel):
    """One that `connect` made."""

    group: str
    service_url: str


class ProjectStatus(BaseModel):
    disconnected: bool = False
    group_hook: GroupHook | None = None


class ProjectInGroup(BaseModel):
    """One in which the bot has at least the Developer role."""

    id: int
    path: str
    left_out: str | None
    """The project or subgroup that was disconnected while the group stayed connected."""
    watched: bool
    warm_start: str


class GroupStatus(BaseModel):
    bot: str
    connected: bool
    group_hook: GroupHook | None
    adds_hooks: bool
    """The bot is a Maintainer of the group itself, and so of any later project."""
    catch_up_seconds: float
    projects: list[ProjectInGroup]
