"""The way in for the job queue. Every task is safe to run again, from any point."""

from app.bot import tasks, warm_start
from app.bot.access import look_up
from app.bot.catch_up import on_catch_up, start_watching
from app.bot.context import Context
from app.bot.conversation import on_note
from app.bot.group_lessons import follow_groups
from app.bot.group_rounds import on_group
from app.bot.job import MergeRequestJob
from app.bot.merges import on_distil, on_merge
from app.bot.old_fixes import on_old_fixes
from app.bot.pipelines import follow_without_events, on_gate, on_pipeline
from app.bot.rejections import on_thumbs_down
from app.bot.releases import on_release
from app.bot.reviews import on_requeue, on_review, requeue_if_missed
from app.bot.scanning import on_scan
from app.gitlab.project import Project
from app.jobs.job import Task
from memory_engine import Space


def handle(task: tasks.ProjectTask, context: Context) -> list[Task]:
    """Do the task, and give the tasks that follow from it."""
    if isinstance(task, tasks.GroupTask):
        return on_group(task, context)
    if context.runs:
        context.runs.interrupt(task.key)  # An earlier attempt may have been killed.
    if not (found := look_up(task, context)):
        return []
    project, request = found
    space = context.memory.space(str(project.id))
    start_watching(project, space)
    follow_groups(project, context.memory)
    project.keep_ledger(space)
    if not request:
        return _on_project(task, project, space, context)
    job = MergeRequestJob(request, space, context, task.key)
    following = _on_merge_request(task, job)
    job.gate.tidy()
    if not isinstance(task, tasks.GateTask):
        following += follow_without_events(job)
    if context.settings.warm_start != 0 and space.mark(warm_start.MARK) is None:
        following.append(tasks.WarmStartTask(project=project.id, resume=True))
    return following


def _on_project(task: Task, project: Project, space: Space, context: Context) -> list[Task]:
    match task:
        case tasks.WarmStartTask():
            return warm_start.on_warm_start(task, project, space, context)
        case tasks.OldFixesTask():
            return on_old_fixes(task, project, space, context)
        case tasks.CatchUpTask():
            return on_catch_up(project, space, context)
        case tasks.PipelineTask():
            return on_pipeline(task, project, space)
        case tasks.ScanTask():
            on_scan(task, project, space)
    return []


def _on_merge_request(task: Task, job: MergeRequestJob) -> list[Task]:
    match task:
        case tasks.ReviewTask():
            with job.gate.failing_on_error():
                return on_review(task, job) + requeue_if_missed(job)
        case tasks.GateTask():
            return on_gate(task, job)
        case tasks.RequeueTask():
            return on_requeue(task, job)
        case tasks.ReleaseTask():
            return on_release(task, job)
        case tasks.MergeTask():
            return on_merge(job)
        case tasks.DistilTask():
            return on_distil(job)
        case tasks.NoteTask():
            with job.gate.failing_on_error():
                return on_note(task, job) + requeue_if_missed(job)
        case tasks.ThumbsDownTask():
            return on_thumbs_down(task, job)
    return []
