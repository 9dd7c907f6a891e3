"""What each run was given, asked, told and concluded."""

from app.runs.fates import Fate
from app.runs.recorder import Recorder, Step, Usage
from app.runs.search import RunFilter
from app.runs.store import Day, Run, Runs, recording

__all__ = ["Day", "Fate", "Recorder", "Run", "RunFilter", "Runs", "Step", "Usage", "recording"]
