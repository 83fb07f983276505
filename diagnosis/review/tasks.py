from diagnosis.review import analyses
from knowledge.jobs.kinds import chore, job_kind
from knowledge.jobs.running import Run

chore(analyses.purge)


@job_kind("review_report")
def report(run: Run) -> None:
    from diagnosis.review.rates import count_report

    with analyses.answering(run, count_report(**analyses.asked_in(run).question)):
        pass


@job_kind("review_replay")
def replay(run: Run) -> None:
    from diagnosis.review.replay import replay

    replay(run)


@job_kind("review_evaluation")
def evaluation(run: Run) -> None:
    from diagnosis.review.evaluation import answer

    answer(run)
