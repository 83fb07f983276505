"""The question that a new site is asked: where are its patients seen?"""

from dataclasses import replace

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from knowledge import appendicitis, versions
from knowledge.base.knowledge_base import Knowledge
from knowledge.calibration.models import SettingAnswer
from knowledge.models import Version


def unanswered() -> bool:
    """Return whether the site has yet to be asked. Publishing a prior of its own counts as an answer."""
    if settings.LEXMED_DEMO or SettingAnswer.objects.exists() or not versions.live_number():
        return False
    base, shipped = versions.live().base, appendicitis.shipped_base()
    return len(base.settings) > 1 and (base.default_setting, base.prior) == (shipped.default_setting, shipped.prior)


@transaction.atomic
def answer(name: str, *, live: int, by: User) -> None:
    """Store the answer, and publish a version with this default setting unless it is the default already.

    A setting is applied after the fit, so the new version reuses the old one's fits and is live at once. `live` is the
    number of the version that the admin saw.
    """
    old = versions.live()
    chosen = old.base.prior_for(name)
    if name != old.base.default_setting:
        version = versions.publish(
            Knowledge(replace(old.base, default_setting=name), old.model, old.resamples),
            after=live,
            by=by,
            reason=_("The site's setting: %(setting)s") % {"setting": chosen.label},
            shipped_fingerprint=Version.objects.values_list("shipped_fingerprint", flat=True).get(
                number=int(old.version)
            ),
        )
        record(by, Action.PUBLISHED, f"version:{version.number}")
    SettingAnswer.objects.create(setting=name, by=by)
