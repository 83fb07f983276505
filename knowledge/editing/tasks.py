from knowledge.editing import drafts, fit_job, learning, preview, publishing, upgrade
from knowledge.jobs.kinds import chore, job_kind

job_kind("induce_draft")(fit_job.induce_draft)
job_kind("fit_draft")(fit_job.fit_draft)
job_kind("preview_draft")(preview.preview_draft)
job_kind("publish_draft")(publishing.publish_draft)
job_kind(learning.JOB)(learning.pool_cohorts)
job_kind(upgrade.JOB)(upgrade.take_over_shipped)
chore(drafts.purge_closed)
