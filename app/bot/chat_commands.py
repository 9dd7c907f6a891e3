"""The commands that the bot knows, and which function carries out each."""

from collections.abc import Callable

from app.bot import explaining, lesson_commands, review_commands
from app.bot.mention import Mention, Reply
from app.bot.silencing import VERBS, Silencing
from app.gitlab.commands import Command

HELP = """\
Mention me with a question, or with one of these. They need Developer access.

| Say | To |
|---|---|
| `review` | review everything again, even in a draft |
| `remember …` | teach a lesson. `bad:` and `good:` lines, or a `diff` block, give it a rule |
| `forget` | erase what a thread cites; or add a lesson's id or words |
| `confirm ID` | make a proposed lesson active |
| `promote ID` | move a lesson to this project's group, or `to` a named one above it |
| `reject` | turn down a thread's finding, or one by id, here and on similar lines of its file |
| `never` | turn that advice off for the project. It needs a Maintainer, or whoever taught it |
| `lift` | take back a thread's rejection, or a silence named by id |
| `why` | see what a finding, or this review, rests on |
| `pause`, `resume` | stop and restart reviews of this merge request |

To turn down a finding that has a thread, react with 👎 or reply that it doesn't apply."""

_COMMANDS: dict[str, Callable[[Mention, str], Reply]] = {
    "review": review_commands.review,
    "pause": review_commands.pause,
    "resume": review_commands.resume,
    "remember": lesson_commands.remember,
    "forget": lesson_commands.forget,
    "confirm": lesson_commands.confirm,
    "promote": lesson_commands.promote,
    "why": explaining.why,
    "ask": explaining.ask,
}


def carry_out(command: Command, mention: Mention) -> Reply:
    """The caller saves the job's progress."""
    if not mention.request.is_from_developer(mention.note):
        return Reply("Commands and questions need Developer access to this project.")
    if command.verb == "help":
        return Reply(HELP)
    if command.verb in VERBS:
        text = Silencing(mention.job).carry_out(command, mention.discussion, mention.note)
        return Reply(text, needs_review=mention.job.progress.outdated)
    return _COMMANDS[command.verb](mention, command.text)
