import uuid

from django.conf import settings
from django.db import models


class Experiment(models.Model):
    """Rules or a network that someone has run, kept so that setting evidence needs no new fit.

    `model` is empty while the run waits for its turn.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    title = models.CharField(max_length=255, blank=True)
    source = models.BinaryField()
    model = models.BinaryField()
    graph = models.TextField(blank=True)
    # JSON as text, since a quoted name may hold a NUL, which PostgreSQL's own JSON type refuses.
    answers = models.TextField()

    def __str__(self) -> str:
        return str(self.id)
