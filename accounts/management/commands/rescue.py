from typing import Any

from django.core.management.base import BaseCommand

from accounts.links import invite
from accounts.roles import Role


class Command(BaseCommand):
    help = "Print a one-time invitation for a new account manager, for a site whose managers are locked out."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stderr.write("Open this path on your site within seven days:")
        self.stdout.write(invite(None, "", [Role.ACCOUNT_MANAGER]))
