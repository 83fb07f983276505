from django.contrib.sessions.backends.db import SessionStore

from knowledge.jobs.kinds import chore


@chore
def forget_expired_sessions() -> None:
    SessionStore.clear_expired()
