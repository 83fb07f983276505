"""The archive. Data derived from a patient needs a cascading foreign key to one of these rows."""

from diagnosis.records.models.episodes import Basis, Disposition, Episode, StandingRelease, Status
from diagnosis.records.models.history import Amendment, Decision, Examination, OutcomeReport, Withdrawal
from diagnosis.records.models.patients import Handover, Patient, PendingScrub, RecentSearch, Transfer, UnsavedForm

__all__ = [
    "Amendment",
    "Basis",
    "Decision",
    "Disposition",
    "Episode",
    "Examination",
    "Handover",
    "OutcomeReport",
    "Patient",
    "PendingScrub",
    "RecentSearch",
    "StandingRelease",
    "Status",
    "Transfer",
    "UnsavedForm",
    "Withdrawal",
]
