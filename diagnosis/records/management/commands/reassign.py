from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts.models import User
from diagnosis.records.errors import Refused
from diagnosis.records.sharing.handover import reassign


class Command(BaseCommand):
    help = "Move all patients of a physician who has left to another physician."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("giver", help="the user name of a deactivated account")
        parser.add_argument("recipient", help="the user name of an active physician")

    def handle(self, *args: Any, giver: str, recipient: str, **options: Any) -> None:
        try:
            moved = reassign(None, _account(giver), _account(recipient))
        except Refused as error:
            raise CommandError(error) from None
        self.stdout.write(f"Patients moved: {moved}")


def _account(username: str) -> User:
    if user := User.objects.filter(username=username.lower()).first():
        return user
    raise CommandError(f"No account is called {username}.")
