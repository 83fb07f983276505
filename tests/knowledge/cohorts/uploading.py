"""An admin at the upload pages, without a browser."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from knowledge.cohorts.models import Cohort, Upload

WARD = "id,age,rebound,leukocytes,outcome\n" + "".join(
    f"p{n},{20 + n},{'yes' if n % 2 else 'no'},{8 + n % 7},{'inflamed' if n % 2 else 'negative'}\n" for n in range(36)
)


class Uploader:
    def __init__(self, client, run_jobs):
        self.client, self.run_jobs = client, run_jobs

    def send(self, content, name="ward.csv", **other_files):
        table = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
        response = self.client.post(reverse("cohorts:new"), {"table": table, **other_files})
        self.run_jobs()
        self.upload = Upload.objects.order_by("touched_at").last()
        return response

    def url(self, step):
        return reverse(f"cohorts:{step}", args=[self.upload.pk])

    def page(self, step):
        return self.client.get(self.url(step))

    def submit(self, step, button="continue", /, **changes):
        """Send the page's form as it is shown, but for these changes."""
        context = self.page(step).context
        form = context[{"relayout": "layout", "undo": "undo"}.get(button, "form")]
        data = {field.name: "" if field.value() is None else field.value() for field in form}
        response = self.client.post(self.url(step), {**data, "shown": context["shown"], button: "", **changes})
        self.run_jobs()
        return response

    def check(self, content, name="ward.csv"):
        self.send(content, name)
        self.submit("columns")
        self.submit("values")
        return self.report()

    def report(self):
        return self.page("check").context["report"]

    def store(self, content, name="ward.csv", /, **changes):
        self.check(content, name)
        assert self.submit("check", "store", **changes).url == reverse("cohorts:home")
        return Cohort.objects.latest("added_at")
