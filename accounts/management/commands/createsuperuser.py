from typing import Any

from django.core.management.base import BaseCommand, CommandError


class Command(BaseCommand):
    help = "Lexmed has no superuser: see `rescue`."

    def handle(self, *args: Any, **options: Any) -> None:
        raise CommandError("Lexmed has no superuser. `lexmed rescue` prints an invitation for an account manager.")
