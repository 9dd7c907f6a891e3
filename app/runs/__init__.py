"""What each run was given, asked, told and concluded."""

from app.runs.recorder import Recorder, Step, Usage
from app.runs.store import Day, Run, Runs, recording

__all__ = ["Day", "Recorder", "Run", "Runs", "Step", "Usage", "recording"]
