"""A merge request: its state, its discussions, and what the bot may write there."""

from contextlib import suppress
from typing import Self

from app.gitlab.commands import Command, parse_command
from app.gitlab.errors import GitLabError, NoAccessError, UnavailableError
from app.gitlab.markers import SUMMARY, Marker, read_marker
from app.gitlab.project import DEVELOPER, Project
from app.gitlab.resources import Discussion, Emoji, MergeRequestInfo, Note, User, Version

DIFF_WAITS = (0.1, 0.2, 0.4, 0.8, 1.5, 2, 2, 3)
"""Seconds between looks at a diff that is not ready. After them the job is retried."""


class MergeRequest:
    def __init__(self, project: Project, info: MergeRequestInfo) -> None:
        self.project = project
        self.gitlab = project.gitlab
        self.info = info
        self.iid = info.iid
        self.name = f"!{info.iid}"
        self.url = info.web_url or f"{project.url}/-/merge_requests/{info.iid}"
        self.api = f"{project.api}/merge_requests/{info.iid}"

    @classmethod
    def find(cls, project: Project, iid: int) -> Self:
        try:
            path = f"{project.api}/merge_requests/{iid}"
            return cls(project, project.gitlab.get(MergeRequestInfo, path))
        except NoAccessError as error:
            message = f"{project.path} has no merge request !{iid} that GITLAB_TOKEN may see."
            raise NoAccessError(message, error.status) from None

    @property
    def is_open(self) -> bool:
        return self.info.state == "opened"

    def refresh(self) -> bool:
        """Read it again, and say whether its code has changed."""
        before, self.info = self.info, self.gitlab.get(MergeRequestInfo, self.api)
        return (before.sha, before.version) != (self.info.sha, self.info.version)

    def wait_for_diff(self, pushed: str = "", replaced: str = "") -> None:
        """After a push, GitLab may for a while show the head that the `pushed` one `replaced`."""
        for seconds in DIFF_WAITS:
            if not self.is_open or (self._has_diff() and self.info.head != replaced):
                return
            self.gitlab.sleep(seconds)
            self.refresh()
        # A forced push may have gone back to the replaced head.
        is_ready = self._has_diff() and (self.info.head != replaced or self.has_had(pushed))
        if self.is_open and not is_ready:
            raise UnavailableError(f"GitLab has not yet built the diff of {self.name}.")

    def has_had(self, head: str) -> bool:
        with suppress(NoAccessError):
            versions = self.gitlab.each(Version, f"{self.api}/versions")
            return any(version.head_commit_sha == head for version in versions)
        return False

    def _has_diff(self) -> bool:
        head = self.info.diff_refs.head_sha
        return bool(head) and self.info.sha in ("", head)

    def discussions(self) -> list[Discussion]:
        found = self.gitlab.each(Discussion, f"{self.api}/discussions")
        return [discussion for discussion in found if discussion.notes]

    def is_own(self, note: Note) -> bool:
        """An earlier token may have been a person's, whose other notes are still their own."""
        if note.author.id == self.gitlab.bot.id:
            return True
        was_ours = any(note.author.id == account.id for account in self.project.ledger.accounts)
        return was_ours and read_marker(note.body) is not None

    def is_resolved_by_bot(self, own: Note) -> bool:
        ids = {own.author.id, *(account.id for account in self._bot_accounts())}
        return own.resolved_by is not None and own.resolved_by.id in ids

    def command(self, note: Note) -> Command | None:
        """Old comments tell people to use the bot's earlier name, so that works too."""
        return parse_command(note.body, *(account.username for account in self._bot_accounts()))

    def _bot_accounts(self) -> list[User]:
        earlier = [account for account in self.project.ledger.accounts if account.bot]
        return [self.gitlab.bot, *earlier]

    def marker(self, note: Note) -> Marker | None:
        """Anyone can copy a marker, so only those in the bot's notes count."""
        return read_marker(note.body) if self.is_own(note) else None

    def fingerprint(self, discussion: Discussion) -> str:
        """Empty unless the discussion is the thread of a finding."""
        marker = self.marker(discussion.notes[0])
        return marker.key if marker and marker.is_finding else ""

    def finding_threads(self) -> dict[str, Discussion]:
        """By fingerprint."""
        return {key: thread for thread in self.discussions() if (key := self.fingerprint(thread))}

    def summary(self, discussions: list[Discussion]) -> Note | None:
        """The latest, since an earlier account may have left one too."""
        firsts = (discussion.notes[0] for discussion in reversed(discussions))
        return next((note for note in firsts if self.marker(note) == SUMMARY), None)

    def is_from_person(self, note: Note) -> bool:
        return not (note.system or self.is_own(note) or self.gitlab.is_bot(note.author))

    def is_from_developer(self, note: Note) -> bool:
        """Only people with Developer access or more command and teach."""
        return not (note.system or self.is_own(note)) and self.is_developer(note.author)

    def is_developer(self, user: User) -> bool:
        """Whether the user is a person with Developer access or more."""
        if user.id == self.gitlab.bot.id or self.project.access(user.id) < DEVELOPER:
            return False
        return not self.gitlab.is_bot(user)

    def has_reply(self, discussion: Discussion, note: Note) -> bool:
        return Marker("reply", str(note.id)) in map(self.marker, discussion.notes)

    def note_url(self, note: Note) -> str:
        return f"{self.url}#note_{note.id}"

    def thumbs_down(self, note: Note) -> list[User] | None:
        """None if GitLab won't say."""
        with suppress(NoAccessError):
            awards = self.gitlab.each(Emoji, f"{self.api}/notes/{note.id}/award_emoji")
            return [award.user for award in awards if award.name.startswith("thumbsdown")]
        return None

    def comment(self, body: str) -> None:
        self.gitlab.post(f"{self.api}/notes", body=body)

    def edit(self, note: Note, body: str) -> None:
        """If GitLab won't let this account edit an earlier one's note, post a new note."""
        if body.strip() == note.body.strip():
            return
        try:
            self.gitlab.put(f"{self.api}/notes/{note.id}", body=body)
        except NoAccessError:
            if note.author.id == self.gitlab.bot.id:
                raise
            if _visible(body) != _visible(note.body):
                self.comment(body)

    def reply(self, discussion: Discussion, note: Note, text: str) -> None:
        """Answer the note with Markdown, unless it has its answer.

        The bot's own note stands for an emoji on it, which can come again and do something else.
        """
        said = (_visible(each.body) for each in discussion.notes if self.is_own(each))
        is_news = self.is_own(note) and text.strip() not in said
        if self.has_reply(discussion, note) and not is_news:
            return
        body = f"{Marker('reply', str(note.id))}\n\n{text}"
        self.gitlab.post(f"{self.api}/discussions/{discussion.id}/notes", body=body)

    def start_thread(self, body: str, position: dict[str, object]) -> bool:
        """False if GitLab refuses the position."""
        try:
            self.gitlab.post(f"{self.api}/discussions", body=body, position=position)
        except GitLabError as error:
            if error.status in (400, 422):
                return False
            raise
        return True

    def resolve(self, discussion: Discussion, resolved: bool) -> None:
        with suppress(NoAccessError):  # A Reporter may comment but not resolve.
            self.gitlab.put(f"{self.api}/discussions/{discussion.id}", resolved=resolved)


def _visible(body: str) -> str:
    """A note of the bot's, less its hidden first paragraph."""
    return body.partition("\n\n")[2].strip()
