from importlib import import_module

from django.apps import AppConfig


class LexmedConfig(AppConfig):
    name = "lexmed"

    def ready(self) -> None:
        import_module("lexmed.celery")
