"""Ask the memory, and teach it."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.memory.learn import Draft, Learned, learn
from app.memory.recall import Recalled, recall
from app.routes.access import DEVELOPER, READER, Project, RestoredView
from app.routes.bodies import JsonRoute
from app.routes.errors import refusals
from memory_engine.glyph import Severity
from memory_engine.layers import layers_of
from memory_engine.store.records import SHARED

Text = Annotated[str, Field(max_length=100_000)]

router = APIRouter(route_class=JsonRoute, responses=refusals(400, 401, 404, 413, 422, 503))


class Question(BaseModel):
    query: Annotated[Text, Field(min_length=1)]
    top_k: int = Field(10, ge=1, le=100)


class Lesson(BaseModel):
    content: Annotated[Text, Field(min_length=1)]
    source: Text = ""
    path: Text | None = Field(None, description="A glob for the files where it applies")
    bad: Text | list[Text] = Field("", description="Code that breaks the lesson")
    good: Text | list[Text] = Field("", description="What to write instead")
    language: Text = Field("", description="The only language that it is about")
    severity: Severity | None = Field(None, description="Of its findings. Major if not given")


@router.post("/recall", dependencies=READER)
def recall_precedents(question: Question, view: RestoredView, project: Project = None) -> Recalled:
    """Search a project with its groups' and the shared lessons, or all that the caller sees."""
    spaces = layers_of(view.space(project)) if project else view.memory.spaces()
    return recall(spaces, question.query, question.top_k, settings=view.settings)


@router.post("/learn", dependencies=DEVELOPER, responses=refusals(403))
def learn_lesson(lesson: Lesson, view: RestoredView, project: Project = None) -> Learned:
    """Teach a project, a group, or every project through the shared space."""
    space = view.space(project or SHARED, writing=True)
    learned = learn(
        space,
        [Draft(**lesson.model_dump())],
        tree=view.tree(space),
        settings=view.settings,
        ledger=view.ledger(),
        runs=view.runs,
    )
    view.wait_until_saved()
    return learned
