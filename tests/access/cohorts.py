from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge import versions
from knowledge.cohorts import uploads
from knowledge.cohorts.models import Cohort
from knowledge.editing import learning
from knowledge.tables import ColumnMapping
from tests.access import ADMINS, MARKER, Url


def declare(cast):
    upload = uploads.start(cast.admin, SimpleUploadedFile(f"{MARKER}.csv", b"age\n23\n"), ColumnMapping())
    cohort = Cohort.objects.create(name="ward", fingerprint="0", rows=1, labelled=0, packed=b"", added_by=cast.admin)
    job = learning.start(versions.live().base, [], False, None, cast.admin)

    def own(methods, pk):
        return Url(frozenset({"admin"}), methods, (pk,), hidden_from=frozenset({"second_admin"}))

    return {
        "home": Url(ADMINS, "GET POST"),
        "delete": Url(ADMINS, "GET POST", (cohort.pk,)),
        "pooling": own("GET", job.pk),
        "pooling_progress": own("GET", job.pk),
        "new": Url(ADMINS, "GET POST"),
        "columns": own("GET POST", upload.pk),
        "values": own("GET POST", upload.pk),
        "check": own("GET POST", upload.pk),
        "progress": own("GET", upload.pk),
        "mapping": own("GET", upload.pk),
        "discard": own("POST", upload.pk),
    }
