from knowledge.calibration import drift_monitor, prior_draft
from knowledge.jobs.kinds import chore, job_kind

job_kind(drift_monitor.JOB)(drift_monitor.watch_calibration)
job_kind(prior_draft.JOB)(prior_draft.propose_local_prior)
chore(drift_monitor.keep_watching)
