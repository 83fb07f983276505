from knowledge.calibration import proposing, watching
from knowledge.jobs.kinds import chore, job_kind

job_kind(watching.JOB)(watching.watch_calibration)
job_kind(proposing.JOB)(proposing.propose_local_prior)
chore(watching.keep_watching)
