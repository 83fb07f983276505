from knowledge.jobs.kinds import job_kind
from knowledge.jobs.running import Run


@job_kind("build_shipped")
def build_shipped(run: Run) -> None:
    # Imported here so that starting a process does not load the solver.
    from knowledge import versions
    from knowledge.appendicitis import shipped_base
    from knowledge.learning.fitting import build

    base = shipped_base()
    knowledge = build(base, progress=run.progress)
    with run.finishing():
        versions.publish(knowledge, after=0, by=None, reason="", shipped_fingerprint=base.fingerprint)
