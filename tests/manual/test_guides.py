"""Each test follows a guide's steps in the browser. With `--write-docs` it also takes the guide's pictures."""

import re
from io import BytesIO

import pytest
from PIL import Image

from diagnosis.records.course.follow_up import Result, record_action, record_outcome
from diagnosis.records.models import Basis, Status
from knowledge import versions
from lexmed.demo.shift import draw_shift
from lexmed.demo.synthetic import create_people, draw_history
from tests.manual.markdown import DOCS
from tests.support.archive import MILD, ago, save
from tests.support.browser import next_page

expect = pytest.importorskip("playwright.sync_api").expect

WINDOW = {"width": 1280, "height": 720}


@pytest.fixture
def picture(pytestconfig):
    def take(page, name, part=None, height=WINDOW["height"]):
        """Photograph the page from the top of `part`, or of the window, and no further down than `height`."""
        path = DOCS / "pictures" / f"{name}.png"
        box = {"x": 0, "y": 0, "width": WINDOW["width"], "height": height}
        page.evaluate("scrollTo({top: 0, behavior: 'instant'})")
        if part:
            own = page.locator(part).first.bounding_box()
            box = {"x": own["x"] - 8, "y": own["y"] - 8, "width": own["width"] + 16}
            box["height"] = min(own["height"] + 16, height)
        if pytestconfig.getoption("--write-docs"):
            page.mouse.move(0, 0)
            shot = Image.open(BytesIO(page.screenshot(clip=box, full_page=True, animations="disabled")))
            # A palette makes the file a third of the size.
            shot.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
        assert path.is_file(), "Run `make docs`"

    return take


@pytest.fixture
def people(published, transactional_db, settings):
    settings.LEXMED_DEMO = True
    return {person.username: person for person in create_people()}


@pytest.fixture
def physicians(people):
    return [person for person in people.values() if person.is_physician]


def press(page, name, role="button"):
    with next_page(page):
        page.get_by_role(role, name=name, exact=True).first.click()


def enter(page, **findings):
    """Fill in the findings at once, so that the server is asked for advice once and not after each."""
    page.evaluate(
        """(findings) => {
            let field;
            for (const [name, text] of Object.entries(findings)) {
                const finding = document.getElementById(`finding-${name}`);
                unfoldAround(finding);
                field = finding.querySelector("[type=text]");
                if (field) field.value = text;
                else (field = finding.querySelector(`[value=${text}]`)).checked = true;
            }
            field.dispatchEvent(new Event("input", {bubbles: true}));
            field.dispatchEvent(new Event("change", {bubbles: true}));
        }""",
        findings,
    )


def advised(page, words):
    expect(page.locator("#summary")).to_contain_text(words)
    expect(page.locator("#findings.outdated")).to_have_count(0)


def set_time(page, hours_ago):
    page.locator("#save summary").click()
    page.locator("[name=record-examined_at]").fill(ago(hours_ago).strftime("%Y-%m-%dT%H:%M"))


def test_a_physician_follows_a_boy_from_triage_through_observation_to_theatre(
    open_browser, people, physicians, published, picture
):
    draw_shift(published, physicians)
    page = open_browser(people["physician"], viewport=WINDOW)
    page.goto("/")
    page.get_by_role("button", name="No red flag").click()
    enter(page, age="11", sex="male", pain_hours="10", migration="no", nausea="yes", temperature="37.8")
    enter(page, pain_rlq="yes", guarding="none", rebound="no")
    advised(page, "Blood count")
    picture(page, "triage")

    enter(page, leukocytes="12.5", crp="12")
    advised(page, "Ultrasound")
    picture(page, "next-test", "#advice .card")
    picture(page, "calculator", height=600)
    page.get_by_label("Pseudonym").fill("bay 9")
    set_time(page, hours_ago=7)
    press(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_contain_text("First examination")

    press(page, "Add results")
    set_time(page, hours_ago=6.2)
    enter(page, appendix_seen="no", ultrasound="no")
    advised(page, "Observe in hospital")
    press(page, "Save")
    press(page, "As advised")
    picture(page, "observation", height=640)
    examination = page.url

    page.goto("/patients/board/")
    expect(page.locator("ol.board")).to_contain_text("bay 9")
    picture(page, "board", "ol.board", height=380)

    page.goto(examination)
    press(page, "Re-examine")
    enter(page, course="worse", pain_rlq="yes", guarding="local", rebound="no", temperature="38.1", leukocytes="13.8")
    advised(page, "Repeat ultrasound")
    enter(page, repeat_ultrasound="inflamed")
    advised(page, "Operation")
    picture(page, "re-examination")
    press(page, "Save")
    press(page, "As advised")

    press(page, "Record outcome")
    page.get_by_label("Inflamed appendix").check()
    page.get_by_label("Histology", exact=True).check()
    press(page, "Save")
    expect(page.locator("svg.chart")).to_be_visible()
    picture(page, "course")


def test_an_admin_adds_a_rule_previews_it_and_publishes(
    open_browser, people, few_drawn_patients, run_jobs, picture, monkeypatch, pytestconfig
):
    if pytestconfig.getoption("--write-docs"):
        monkeypatch.setattr("knowledge.editing.preview.DRAWN", 5000)
    page = open_browser(people["knowledge-admin"], viewport=WINDOW)
    page.goto("/knowledge/")
    page.get_by_label("What is it about?").fill("Rebound audit")
    press(page, "Start a draft")
    draft = re.search(r"/knowledge/drafts/\d+/", page.url)[0]
    press(page, "Add a rule")
    with next_page(page):
        page.get_by_role("link", name="Rebound tenderness").click()
    page.get_by_label("Inflamed appendix").check()
    page.get_by_label("yes", exact=True).check()
    page.get_by_label("often").check()
    page.get_by_label("Replace them").check()
    picture(page, "rule", height=680)
    press(page, "Save in the draft")
    run_jobs()

    page.goto(f"{draft}synopsis/")
    picture(page, "pathway", height=800)
    page.goto(draft)
    expect(page.locator("#preview")).to_contain_text("The recommendation changes for")
    picture(page, "draft", height=900)
    page.get_by_label("Why is this published?").fill("Our audit found rebound more often")
    press(page, "Publish")
    run_jobs()
    assert versions.live_number() == 2


def test_a_reviewer_finds_a_needless_operation_comments_and_reads_the_report(
    open_browser, people, physicians, published, run_jobs, picture, pytestconfig
):
    # The report gives a rate from 20 cases on, and only its picture needs one.
    draw_history(published, physicians, count=240 if pytestconfig.getoption("--write-docs") else 2)
    operated = save(physicians[0], typed=MILD)
    record_action(physicians[0], operated, "operation")
    record_outcome(physicians[0], operated.episode, Result(Status.CONFIRMED, "negative", Basis.HISTOLOGY))
    page = open_browser(people["reviewer"], viewport=WINDOW)
    page.goto("/review/")
    picture(page, "cases", height=600)
    page.get_by_label("Concern").select_option(label="Needless operations")
    press(page, "Filter")
    with next_page(page):
        page.locator("tbody a").first.click()
    page.get_by_label("Comment for the physician").fill("Was there a reason against imaging first?")
    picture(page, "case", height=620)
    press(page, "Mark as reviewed")

    press(page, "Report", "link")
    run_jobs()
    page.reload()
    expect(page.locator("tr.total").first).to_be_visible()
    picture(page, "report", height=620)


def test_a_manager_invites_a_physician_and_finds_it_in_the_audit_log(open_browser, people, picture):
    page = open_browser(people["account-manager"], viewport=WINDOW)
    page.goto("/accounts/people/")
    page.locator("main [type=text]").fill("New registrar")
    page.get_by_label("Physician").check()
    picture(page, "people", height=900)
    press(page, "Make an invitation link")
    expect(page.locator("main")).to_contain_text("New registrar")
    page.goto("/accounts/people/")
    press(page, "surgeon", "link")
    picture(page, "person", height=800)
    page.goto("/accounts/audit/")
    expect(page.locator("tbody")).to_contain_text("account-manager")
