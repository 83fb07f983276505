import gzip
import itertools
import re
import subprocess
import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import translation

from accounts.models import Policy
from knowledge.engine import Conflict, Factor, Model
from knowledge.engine.networks import parse_network
from knowledge.errors import InputError
from knowledge.playground import experiments, limits, monitors, run_queue
from knowledge.playground.examples import EXAMPLES
from knowledge.playground.models import Experiment
from knowledge.playground.solver_process import export, work
from tests.knowledge.engine.examples import rule_text
from tests.support.commands import ROOT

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
    return client.post(reverse("playground:run"), data, follow=True)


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
    impossible, answered = monitors.answers(work(text.encode(), "")["answers"])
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


def test_a_network_past_its_limit_is_sent_to_the_command(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 10)
    with pytest.raises(InputError, match="“lexmed query” answers it"):
        work(NETWORK.encode(), "")


def test_an_export_past_its_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPORT", 100)
    with pytest.raises(InputError, match="too large to download"):
        export(NETWORK.encode())


def test_a_file_or_text_past_the_size_limit_is_refused(admin):
    assert "larger than 2 MB" in upload(admin, b" " * (limits.MAX_BYTES + 1)).text
    assert "at most 200000 characters" in run(admin, text="x" * (limits.MAX_TYPED + 1)).text


def test_a_run_is_stopped_when_its_time_is_up(admin, monkeypatch):
    monkeypatch.setattr(limits, "WALL_SECONDS", 0.5)
    assert "perhaps because the server is busy" in run(admin, text=SLOW).text


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on processor time")
def test_a_run_is_killed_when_its_processor_time_is_up():
    script = "from knowledge.playground import limits, solver_process; limits.CPU_SECONDS = 1; solver_process.main()"
    request = f'{{"ask": "", "catalogues": []}}\n{SLOW}'.encode()
    assert subprocess.run([sys.executable, "-c", script], input=request, cwd=ROOT, check=False).returncode < 0


def test_a_packed_upload_is_held_to_the_limit_once_it_is_unpacked(cast, client_of):
    student = client_of(cast.physician)
    assert "Burglary → Alarm" in upload(student, gzip.compress(NETWORK.encode()), "alarm.bif.gz").text
    assert (
        "Unpacked, the file is larger than 2 MB" in upload(student, gzip.compress(b" " * (limits.MAX_BYTES + 1))).text
    )
    assert "damaged or cut short" in upload(student, gzip.compress(NETWORK.encode())[:-9]).text


def test_a_run_without_a_turn_is_kept_and_its_page_asks_again(admin):
    with run_queue.RUN:
        page = run(admin, text=EXAMPLES["modus-ponens"].text)
        address = page.redirect_chain[0][0]
        assert (page.status_code, page["Refresh"]) == (202, "2")
        assert admin.get(f"{address}board/").status_code == 404
    assert admin.get(address, follow=True).context["answers"][0].figure == "0.3800"
    with run_queue.RUN:
        assert admin.get(address).status_code == 200
        assert 'name="query" value="P([A=yes])"' in admin.post(address, {"query": "P([A=yes])"}).text
        assert "busy with another run" in admin.get(f"{address}export/", follow=True).text


def test_a_mistake_in_a_run_that_waited_keeps_the_text_too(admin):
    with run_queue.RUN:
        address = run(admin, text="var A{y, n};\nP([A=y]) = 2;").redirect_chain[0][0]
    page = admin.get(address)
    assert (page.status_code, page.has_header("Refresh")) == (422, False)
    assert "line 2, column 12" in page.text
    assert "P([A=y]) = 2;</textarea>" in page.text


def test_only_large_boards_take_turns(admin, monkeypatch):
    address = run(admin, text=NETWORK).redirect_chain[0][0]
    with run_queue.LARGE_BOARD:
        assert admin.get(f"{address}board/").status_code == 200
        monkeypatch.setattr(limits, "SMALL_VALUES", 9)
        assert [admin.get(path).status_code for path in (address, f"{address}board/")] == [202, 429]
    assert admin.get(f"{address}board/").status_code == 200


@pytest.mark.parametrize("key", EXAMPLES)
def test_each_example_opens_without_an_account_or_a_turn_and_stores_nothing(key, client, db):
    with run_queue.RUN, run_queue.LARGE_BOARD:
        page = client.get(reverse("playground:example", args=[key]))
    assert page.status_code == 200
    assert ("These rules conflict" in page.text) == (key not in ANSWERS)
    assert not Experiment.objects.exists()


def test_an_examples_link_holds_its_evidence_and_its_query(client, db):
    address = reverse("playground:example", args=["alarm-network"])
    state = {"v0": "", "v3": "0", "v4": "0", "query": "P([Alarm=yes] | [John=yes])", "other": "x"}
    link = client.get(f"{address}board/", state).context["link"]
    assert link.startswith(f"http://testserver{address}?v3=0&v4=0&query=P")
    page = client.get(link)
    assert (page.context["answers"][0].figure, page.context["board"].monitors[0].bars[0].figure) == ("0.0434", "0.2842")
    assert parse_network(client.get(f"{address}export/").content).parents["Alarm"] == ("Burglary", "Earthquake")
    assert "nearest name is “Alarm”" in client.get(address, {"query": "P([Alarn=yes])"}).text
    assert "at most 300 characters" in client.get(address, {"query": "x" * 301}).text
    for missing in ("nothing/", "plain-clash/board/", "plain-clash/export/"):
        assert client.get(f"/playground/examples/{missing}").status_code == 404


@translation.override("en")  # A request leaves its language active in the thread.
def test_an_example_is_not_remembered_in_another_visitors_language(client, db):
    address = reverse("playground:example", args=["plain-clash"])
    assert "These rules conflict" in client.get(address).text
    assert "These rules conflict" not in client.get(address, headers={"Accept-Language": "de"}).text


def test_the_examples_go_behind_the_sign_in_with_the_calculator(client, admin):
    Policy.objects.create(pk=1, calculator_needs_sign_in=True)
    for path in ("", "examples/tweety/?v0=0", "examples/tweety/board/", "examples/tweety/export/"):
        assert client.get(f"/playground/{path}")["Location"].startswith(reverse("account_login"))
        assert admin.get(f"/playground/{path}").status_code == 200


def test_only_a_persons_own_oldest_runs_make_way(cast, rf, monkeypatch):
    monkeypatch.setattr(limits, "KEPT", 2)
    for user, title in [(cast.second_admin, "theirs"), (cast.admin, "1"), (cast.admin, "2"), (cast.admin, "3")]:
        request = rf.post("/")
        request.user = user
        experiments.start(request, NETWORK.encode(), title)
    assert sorted(Experiment.objects.values_list("title", flat=True)) == ["2", "3", "theirs"]


def test_a_student_is_invited_with_no_role_and_runs_own_rules_but_nothing_else(cast, client_of, client):
    page = client_of(cast.manager).post("/accounts/people/", {"name": "Student"}).text
    path = re.search(r'id="link"[^>]*>http://testserver([^<]+)', page)[1]
    assert "You are invited to use the calculator and the playground." in client.get(path).text
    password = "a new and long passphrase"
    client.post(path, {"username": "student", "password": password, "again": password})
    assert client.get("/playground/").wsgi_request.user.roles == []
    assert "no role" in client_of(cast.manager).get("/accounts/people/").text
    rules = "var A{y, n}; P([A=y]) = 0.37; QP([A=n]);"
    assert "0.6300" in client.post("/playground/run/", {"text": rules}, follow=True).text
    assert [client.get(path).status_code for path in ("/patients/", "/accounts/people/")] == [403, 403]


def test_signing_in_leads_back_to_the_evidence(client, db):
    page = client.get("/playground/examples/base-rate/?v1=0&query=P([Disease=yes])").content.decode()
    assert page.count("?next=/playground/examples/base-rate/%3Fv1%3D0%26query%3D") == 2
