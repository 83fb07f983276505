from diagnosis.records.course import summary
from diagnosis.records.lookup import recent_searches
from diagnosis.records.privacy import scrubbing, unsaved
from diagnosis.records.sharing import shares
from knowledge.jobs.kinds import chore

chore(unsaved.purge_expired)
chore(summary.refresh_migrated)  # in case an upgrade was interrupted
chore(scrubbing.scrub)
chore(recent_searches.purge_expired)
chore(shares.purge_expired)
