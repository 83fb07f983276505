from knowledge import versions
from knowledge.appendicitis import shipped_base
from knowledge.base.files import fingerprint
from knowledge.jobs.kinds import job_kind
from knowledge.jobs.run import Run
from knowledge.learning.fitting import build


@job_kind("build_shipped")
def build_shipped(run: Run) -> None:
    base = shipped_base()
    knowledge = build(base, progress=run.progress)
    with run.finishing():
        versions.publish(knowledge, after=0, by=None, reason="", shipped_fingerprint=fingerprint(base))
