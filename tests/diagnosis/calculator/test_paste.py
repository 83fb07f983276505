from dataclasses import replace

import pytest
from django.urls import reverse

from accounts.allowance import CALLERS_PER_PROXY, Allowance
from diagnosis.calculator.proposals import proposals_context
from diagnosis.calculator.units import with_unit
from diagnosis.calculator.views import CHARACTERS_PER_PASTE, PASTES
from knowledge.clinical.values import read_share, read_value
from knowledge.clinical.values.lab_report import MAX_LENGTH
from tests.knowledge.clinical.reports.test_lab_layouts import CATALOGUE, LAYOUTS


def test_the_form_reads_each_offer_as_the_box_showed_it():
    total_of = CATALOGUE.finding("leukocytes")
    for _read, text in LAYOUTS.values():
        rows = proposals_context(CATALOGUE, text)["rows"]
        totals = [line.reading.value for line, _offers in rows if line.reading and line.finding.name == total_of.name]
        for line, offers in rows:
            for offer, reading in zip(offers, line.candidates or [line.reading] * len(offers), strict=True):
                entered = with_unit(offer.text, offer.unit)
                if reading.finding.name == "neutrophils":
                    again = read_share(line.finding, entered, total_of, totals[0] if totals else None)
                else:
                    again = read_value(reading.finding, entered)
                assert (again.value, again.censored) == (pytest.approx(reading.value), reading.censored), text


def test_a_count_is_not_divided_by_the_total_of_another_sample():
    _total, (_line, [count]) = proposals_context(CATALOGUE, "WBC 8.1 14.2 K/uL\nANC 6 K/uL")["rows"]
    assert count.empties == ("leukocytes",)


def test_older_knowledge_does_not_lose_the_bands():
    older = replace(CATALOGUE, findings=tuple(replace(finding, report_parts={}) for finding in CATALOGUE.findings))
    [(line, offers)] = proposals_context(older, "Neutrophils 62 %\nBands 22 %")["rows"]
    assert (line.reading, [offer.text for offer in offers]) == (None, ["62", "84"])


def test_long_pastes_use_up_the_allowance_of_their_sender_alone(published, client, cast, client_of):
    address, longest = reverse("calculator:report"), {"report": "WBC 14.2 K/uL".ljust(MAX_LENGTH)}
    allowed = PASTES.per_minute // (1 + MAX_LENGTH // CHARACTERS_PER_PASTE)
    answers = [client.post(address, longest) for _ in range(allowed + 1)]
    assert [answer.status_code for answer in answers] == [200] * allowed + [429]
    assert "type the values" in answers[-1].text
    assert client.post(address, longest, REMOTE_ADDR="192.0.2.1").status_code == 200
    assert client_of(cast.physician).post(address, longest).status_code == 200


@pytest.mark.parametrize("is_public", [True, False])
def test_behind_a_proxy_one_sender_cannot_lock_out_the_others(rf, settings, is_public):
    settings.PUBLIC, allowance = is_public, Allowance(f"test-{is_public}", per_minute=1)

    def is_admitted(forwarded):
        return allowance.spend(rf.get("/", headers={"X-Forwarded-For": forwarded}), 1)

    assert [is_admitted(f"198.51.100.{claimed}, 192.0.2.1") for claimed in range(20)] == [True] + [False] * 19
    assert [is_admitted(f"2001:db8::{host}") for host in (1, 2)] == [is_public, False]
    admitted = sum(is_admitted(f"192.0.2.{host}") for host in range(2, 40))
    assert admitted == (CALLERS_PER_PROXY - 2 if is_public else 0)
