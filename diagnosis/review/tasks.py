from diagnosis.review import analyses, evaluation, rates, replay
from knowledge.jobs.kinds import chore, job_kind
from knowledge.jobs.run import Run

job_kind("review_replay")(replay.replay)
job_kind("review_evaluation")(evaluation.answer)
chore(analyses.purge)


@job_kind("review_report")
def report(run: Run) -> None:
    with analyses.answering(run, rates.count_report(**analyses.asked_in(run).question)):
        pass
