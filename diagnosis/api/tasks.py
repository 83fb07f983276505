from diagnosis.api import limits
from knowledge.jobs.kinds import chore

chore(limits.purge_usage)
