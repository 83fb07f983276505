import itertools
import json
import subprocess
import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from knowledge.engine import Conflict, Factor, Model
from knowledge.engine.networks import parse_network
from knowledge.errors import InputError
from knowledge.playground import experiments, limits, monitors, running
from knowledge.playground.examples import EXAMPLES
from knowledge.playground.models import Experiment
from knowledge.playground.working import export, work
from tests.conftest import ROOT
from tests.knowledge.engine.examples import rule_text

NETWORK = EXAMPLES["alarm-network"].text
ANSWERS = {
    "modus-ponens": [0.38],
    "one-conditional": [0.409009, 0.663603],
    "interval": [0.6],
    "indifference": [0.24],
    "disjunction": [0.55],
    "base-rate": [0.074766],
    "antigen": [0.137881, 0.000537],
    "tumour-marker": [0.002659],
    "rare-condition": [0.017682],
    "roadworks": [0.46, 0.913043, 0.647826],
    "alarm-rules": [0.284142],
    "alarm-network": [0.284172],
    "tweety": [0, 0.009675, 0.386992],
}
SLOW = rule_text(";".join(f"P(x{i}|x{j}) = [0.6, 0.7]" for i, j in itertools.combinations(range(15), 2)))
SLOW += "QP([x0=y]);" * 20


@pytest.fixture
def admin(cast, client_of):
    return client_of(cast.admin)


def run(client, **data):
    return client.post(reverse("playground:home"), data, follow=True)


def upload(client, content, name="mine.bif"):
    return run(client, upload="1", file=SimpleUploadedFile(name, content))


@pytest.mark.parametrize("key", ANSWERS)
def test_each_example_gives_its_known_answers(key):
    ask = "P([Burglary=yes] | [John=yes] AND [Mary=yes])" if key == "alarm-network" else ""
    answers = work(EXAMPLES[key].text.encode(), ask)["answers"]
    assert [answer["probability"] for answer in answers] == pytest.approx(ANSWERS[key], abs=1e-6)


@pytest.mark.parametrize("key", sorted(EXAMPLES.keys() - ANSWERS.keys()))
def test_the_other_examples_are_conflicts(key):
    with pytest.raises(Conflict):
        work(EXAMPLES[key].text.encode(), "")


def test_an_uploaded_network_is_drawn_asked_and_exported(admin):
    page = upload(admin, NETWORK.encode())
    assert "Playground: mine.bif" in page.text
    assert "Burglary → Alarm" in page.text
    address = page.redirect_chain[0][0]
    page = admin.post(f"{address}?v3=0&v4=0", {"query": "P([Alarm=yes] | [John=yes])"}, follow=True)
    assert page.context["answers"][0].figure == "0.0434"
    assert page.context["board"].monitors[0].bars[0].figure == "0.2842"
    exported = parse_network(admin.get(f"{address}export/").content).model()
    assert exported.posterior("Burglary", {"John": "yes", "Mary": "yes"})[0] == pytest.approx(0.284172, abs=1e-6)
    assert "nearest name is “Alarm”" in admin.post(address, {"query": "P([Alarn=yes])"}).text
    assert admin.get(f"{address}board/?v0=7").status_code == 400


def test_a_mistake_keeps_the_text_and_gives_its_line(admin):
    page = run(admin, text="\n\nvar A{y, n};\nP([A=y]) = 2;")
    assert page.status_code == 422
    assert "line 4, column 12" in page.text
    assert "P([A=y]) = 2;</textarea>" in page.text
    assert not Experiment.objects.exists()


def test_names_stay_text_whatever_they_hold(admin):
    page = run(admin, text='var "<b>\\u0000"{"<i>", n}; QP(["<b>\\u0000"="<i>"]);')
    assert page.status_code == 200
    assert "&lt;b&gt;" in page.text
    assert "<b>" not in page.text
    assert "<i>" not in page.text


def test_a_query_without_an_answer_leaves_the_others_standing():
    text = rule_text("P(a) = 0; QP(b|a); QP(b)")
    impossible, answered = monitors.answers(json.dumps(work(text.encode(), "")["answers"]))
    assert (impossible.figure, answered.figure, answered.entailed) == ("", "0.5000", "0 to 1")
    assert "Impossible evidence" in impossible.problem


def test_only_what_is_certain_or_impossible_is_shown_as_1_or_0():
    variables = parse_network(NETWORK).variables[:2]
    model = Model.from_factors(variables, [Factor(("Burglary",), [1e-20, 1]), Factor(("Earthquake",), [0, 1])])
    figures = [[bar.figure for bar in monitor.bars] for monitor in monitors.board(model, {}).monitors]
    assert figures == [["1.0e-20", ">0.9999"], ["0", "1"]]


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"var V{i}{{y, n}};" for i in range(limits.MAX_VARIABLES + 1)),
        f"var V{{{', '.join(map(str, range(limits.MAX_VALUES + 1)))}}};",
        f"var {'V' * (limits.MAX_NAME + 1)}{{y, n}};",
        "var V{y, n};" + "QP([V=y]);" * (limits.MAX_QUERIES + 1),
    ],
    ids=["variables", "values", "name", "queries"],
)
def test_a_source_past_a_limit_is_refused(text):
    with pytest.raises(InputError, match="The playground takes"):
        work(text.encode(), "")


def test_an_export_past_its_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPORT", 100)
    with pytest.raises(InputError, match="too large to download"):
        export(NETWORK.encode())


def test_a_file_or_text_past_the_size_limit_is_refused(admin):
    assert "larger than 2 MB" in upload(admin, b" " * (limits.MAX_BYTES + 1)).text
    assert "at most 200000 characters" in run(admin, text="x" * (limits.MAX_TYPED + 1)).text


def test_a_run_is_stopped_when_its_time_is_up(admin, monkeypatch):
    monkeypatch.setattr(limits, "WALL_SECONDS", 0.5)
    assert "takes longer than the playground allows" in run(admin, text=SLOW).text


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on processor time")
def test_a_run_is_killed_when_its_processor_time_is_up():
    script = "from knowledge.playground import limits, working; limits.CPU_SECONDS = 1; working.main()"
    request = f'{{"ask": "", "catalogues": []}}\n{SLOW}'.encode()
    assert subprocess.run([sys.executable, "-c", script], input=request, cwd=ROOT, check=False).returncode < 0


def test_a_second_run_does_not_queue_behind_the_first(admin, monkeypatch):
    monkeypatch.setattr(running, "_WAIT_SECONDS", 0)
    with running._turns:
        assert "busy with another run" in run(admin, example="interval").text


def test_only_an_admins_own_oldest_runs_make_way(cast, rf, monkeypatch):
    monkeypatch.setattr(limits, "KEPT", 2)
    for user, title in [(cast.second_admin, "theirs"), (cast.admin, "1"), (cast.admin, "2"), (cast.admin, "3")]:
        request = rf.post("/")
        request.user = user
        experiments.start(request, NETWORK.encode(), title)
    assert sorted(Experiment.objects.values_list("title", flat=True)) == ["2", "3", "theirs"]
