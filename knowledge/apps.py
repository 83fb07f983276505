from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import get_language

from knowledge import i18n


class KnowledgeConfig(AppConfig):
    name = "knowledge"

    def ready(self) -> None:
        i18n.follow(get_language)
        autodiscover_modules("tasks")
