from diagnosis.records import unsaved
from knowledge.jobs.kinds import chore

chore(unsaved.purge_expired)
