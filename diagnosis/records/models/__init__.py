"""The archive. Data derived from a patient needs a cascading foreign key to one of these rows."""

from diagnosis.records.models.care import Alarm, Care, Departure, Stage
from diagnosis.records.models.episodes import Basis, Disposition, Episode, StandingRelease, Status
from diagnosis.records.models.history import Amendment, Decision, Examination, OutcomeReport, Withdrawal
from diagnosis.records.models.patients import Handover, Patient, PendingScrub, RecentSearch, Transfer, UnsavedForm
from diagnosis.records.models.teams import Membership, Share, StandingShare, Team

__all__ = [
    "Alarm",
    "Amendment",
    "Basis",
    "Care",
    "Decision",
    "Departure",
    "Disposition",
    "Episode",
    "Examination",
    "Handover",
    "Membership",
    "OutcomeReport",
    "Patient",
    "PendingScrub",
    "RecentSearch",
    "Share",
    "Stage",
    "StandingRelease",
    "StandingShare",
    "Status",
    "Team",
    "Transfer",
    "UnsavedForm",
    "Withdrawal",
]
