from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    is_physician = models.BooleanField(default=False)
    is_knowledge_admin = models.BooleanField(default=False)
    is_reviewer = models.BooleanField(default=False)
    is_account_manager = models.BooleanField(default=False)
