from dataclasses import replace

import numpy as np
import pytest
from django.db import IntegrityError

from knowledge import versions
from knowledge.models import Job, Version


def publish(knowledge, after):
    return versions.publish(knowledge, after=after, by=None, reason="trial", shipped_fingerprint="")


def test_nothing_answers_before_the_first_build(db):
    with pytest.raises(versions.NothingPublished):
        versions.live()


def test_the_first_start_builds_the_shipped_knowledge_once(run_jobs, shipped):
    assert versions.ensure_first_version() == versions.ensure_first_version()
    run_jobs()
    assert versions.ensure_first_version() is None
    assert (Job.objects.count(), Version.objects.count()) == (1, 1)
    stored = versions.live()
    assert stored.base == shipped.base
    assert len(stored.resamples) == len(shipped.resamples)
    evidence = {"Sono2": "yes", "Losl2": "no"}
    np.testing.assert_allclose(stored.model.posterior("Bef4", evidence), shipped.model.posterior("Bef4", evidence))


def test_publishing_changes_the_live_version_and_leaves_the_old_one_loadable(published):
    base = replace(published.base, rules=published.base.rules[1:])
    publish(replace(published, base=base), after=1)
    assert (versions.live().version, versions.live().base.rules) == ("2", base.rules)
    assert versions.load(1).base.rules == published.base.rules


def test_publishing_over_a_version_one_has_not_seen_is_refused(published):
    publish(published, after=1)
    with pytest.raises(versions.Overtaken):
        publish(published, after=1)
    assert versions.live_number() == 2


def test_a_published_version_cannot_be_saved_over(published):
    version = Version.objects.get()
    version.files = {}
    with pytest.raises(IntegrityError):
        version.save()
