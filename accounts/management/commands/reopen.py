from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts.links import issue_reset
from accounts.models import User


class Command(BaseCommand):
    help = "Print a one-time link that sets a physician's password and lifts the seal on their archive."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        user = User.objects.filter(username=username.lower(), is_active=True).first()
        if user is None:
            raise CommandError(f"No active account is called {username}.")
        self.stderr.write(f"Give this path to {user} in person, not through an account manager. It lasts 24 hours:")
        self.stdout.write(issue_reset(None, user))
