from diagnosis.records import recent_searches, scrubbing, summary, unsaved
from knowledge.jobs.kinds import chore

chore(unsaved.purge_expired)
chore(summary.refresh_migrated)  # in case an upgrade was interrupted
chore(scrubbing.resume)
chore(recent_searches.purge_expired)
