from diagnosis.records import scrubbing, summary, unsaved
from knowledge.jobs.kinds import chore

chore(unsaved.purge_expired)
chore(summary.refresh_migrated)  # in case an upgrade was interrupted
chore(scrubbing.resume)
