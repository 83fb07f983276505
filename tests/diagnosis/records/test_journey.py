from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from playwright.sync_api import expect

from accounts import links
from accounts.middleware import LAST_ACTIVE
from diagnosis.records.course.targets import AddedResults
from diagnosis.records.models import Episode, Examination
from diagnosis.records.patients import Identity
from tests.support.archive import MILD, ago, confirm, save
from tests.support.browser import PHONE, check_page, next_page
from tests.support.site import PASSWORD

MARKERS = ("Bed-zqx", "<i>Zqx</i> O'Name", "zqx-4711")


def enter(page, **findings):
    for name, text in findings.items():
        finding = page.locator(f"#finding-{name}")
        finding.evaluate("finding => unfoldAround(finding)")
        if finding.locator("[type=text]").count():
            finding.locator("[type=text]").fill(text)
        else:
            finding.locator(f"[value={text}]").check()


def press(page, name):
    with next_page(page):
        page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    with next_page(page):
        page.get_by_role("link", name=name).first.click()


def test_from_the_invitation_to_a_confirmed_outcome_and_a_comparison_of_which_a_colleague_finds_no_trace(
    open_browser, published, cast
):
    page = open_browser(viewport=PHONE)
    page.goto(links.invite(cast.manager, "A newcomer", ["physician"]))
    page.get_by_label("User name").fill("newcomer")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The password again").fill(PASSWORD)
    press(page, "Create the account")
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/")
    enter(page, age="23", sex="male", pain_rlq="yes", migration="yes", guarding="local", rebound="yes")
    page.get_by_text("Name, birth date, record number, time").click()
    for label, text in zip(("Pseudonym", "Name", "Record number"), MARKERS, strict=True):
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Your own estimate").fill("80")
    page.get_by_role("button", name="Save", exact=True).dblclick()
    expect(page.get_by_role("heading", level=1)).to_contain_text("First examination")
    expect(page.get_by_text(MARKERS[1])).to_be_visible()
    assert Examination.objects.count() == 1

    press(page, "Add results")
    expect(page.locator("#finding-guarding")).to_contain_text("carried forward")
    enter(page, leukocytes="14.000", ultrasound="yes")
    expect(page.locator("#summary")).to_contain_text("Operation")
    check_page(page)
    with next_page(page):
        page.get_by_label("Your own estimate").press("Enter")
    expect(page.get_by_role("row", name="Leukocytes").last).to_contain_text("14.0 × 10⁹/L (typed: 14.000)")
    check_page(page)
    press(page, "As advised")

    follow(page, "Follow-up")
    check_page(page)
    press(page, "Record outcome")
    page.get_by_label("Inflamed appendix").check()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Say what the outcome is based on")
    check_page(page)
    page.get_by_label("Histology", exact=True).check()
    press(page, "Save")
    expect(page.get_by_text("Nobody is waiting")).to_be_visible()
    episode = Episode.objects.get()
    assert (episode.status, episode.outcome, episode.agreement) == ("confirmed", "inflamed", True)

    follow(page, "Archive")
    page.get_by_role("searchbox").fill("nobody")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No episode of yours matches")).to_be_visible()
    page.get_by_role("searchbox").fill("ZQX-47")
    page.keyboard.press("Enter")
    follow(page, MARKERS[0])
    expect(page.locator("svg.chart")).to_be_visible()
    for box in page.locator(".pick input").all():
        box.check()
    check_page(page)
    press(page, "Compare the ticked ones")
    expect(page.get_by_role("row", name="Leukocytes")).to_contain_text("differs")
    expect(page.get_by_role("row", name="Guarding")).not_to_contain_text("differs")
    check_page(page)
    # htmx notes the current address, which holds nothing but random ids.
    assert set(page.evaluate("Object.keys({...localStorage, ...sessionStorage})")) <= {"htmx-current-path-for-history"}
    assert not [address for address in addresses if "zqx" in address.lower()]

    other = open_browser(cast.colleague)
    private = {address for address in addresses if "/patients/" in address and address.count("-") >= 4}
    assert len(private) >= 7
    assert {other.request.fetch(a, method="POST" if "/advice/" in a else "GET").status for a in private} == {404}
    for address in ("/", "/patients/follow-up/", "/patients/compare/", "/patients/"):
        other.goto(address)
        assert "zqx" not in other.content().lower()
    other.get_by_role("searchbox").fill("zqx")
    other.keyboard.press("Enter")
    expect(other.get_by_text("No episode of yours matches")).to_be_visible()
    follow(other, "Export")
    other.get_by_label("CSV").check()
    with other.expect_download() as download:
        other.get_by_role("button", name="Download").click()
    assert len(download.value.path().read_text(encoding="utf-8").splitlines()) == 1


def test_the_live_advice_of_a_re_examination_is_that_of_the_whole_record(open_browser, published, cast):
    typed = {"sex": "female", "pregnant": "no", "rebound": "yes", "leukocytes": "14", "neutrophils": "85"}
    first = save(cast.physician, typed=typed | {"age": "24", "ultrasound": "yes"}, examined_at=ago(8))
    page = open_browser(cast.physician)
    page.goto(f"/patients/episodes/{first.episode_id}/re-examine/")
    expect(page.locator("#note-rebound")).to_contain_text("Last: yes")
    scan = save(cast.physician, AddedResults(first), {"ct": "complicated"})
    page.locator("#finding-pregnant [value=no]").click()
    enter(page, leukocytes="7", ultrasound="no")
    expect(page.locator("#note-ultrasound")).to_contain_text("Counts as yes")
    expect(page.locator("#note-neutrophils")).to_contain_text("Does not count")
    expect(page.locator("#note-ct")).to_be_visible()
    expect(page.locator("#note-ct")).to_contain_text("Counts as complicated")
    check_page(page)
    shown = page.locator("#recommendation").inner_text()
    press(page, "Save")
    saved = Episode.objects.get().latest
    assert saved != scan
    assert saved.stated == {"pregnant": "no", "leukocytes": "7 × 10⁹/L", "ultrasound": "no"}
    assert saved.advice["shown"]["action"] == shown
    check_page(page)


def sign_in(page, username):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")


def expire(page):
    (key,) = [cookie["value"] for cookie in page.context.cookies() if cookie["name"] == settings.SESSION_COOKIE_NAME]
    session = SessionStore(key)
    session[LAST_ACTIVE] = 0
    session.save()


def test_findings_outlast_signing_in_and_an_expiry_and_never_reach_the_next_person(open_browser, published, cast):
    page = open_browser()
    page.goto("/")
    enter(page, age="23", rebound="yes")
    follow(page, "Sign in")
    sign_in(page, "physician")
    expect(page.locator("#input-age")).to_have_value("23")

    page.get_by_label("Pseudonym").fill("Bed-zqx")
    expire(page)
    press(page, "Save")
    sign_in(page, "colleague")
    expect(page.get_by_role("heading", level=1)).to_contain_text("No unsaved form of yours")
    press(page, "Sign out")

    follow(page, "Sign in")
    sign_in(page, "physician")
    follow(page, "Patients")
    check_page(page)
    press(page, "Continue")
    press(page, "Save")
    saved = Examination.objects.get()
    assert (saved.author, saved.episode.patient.pseudonym) == (cast.physician, "Bed-zqx")
    assert saved.typed == {"age": "23", "rebound": "yes"}

    page.goto("/patients/new/")
    expect(page.locator("#input-age")).to_have_value("")


def test_every_other_page_is_accessible_and_fits_a_phone(open_browser, published, cast):
    confirm(cast.physician, save(cast.physician, typed=MILD), "negative", "follow_up")
    examination = save(cast.physician, Identity("W" * 60, "N" * 200))
    patient, episode = examination.episode.patient_id, examination.episode_id
    page = open_browser(cast.physician)
    for address in (
        *("", "release/", "export/", "new/", f"unsaved/{patient}/"),
        *(f"{patient}/{name}/" for name in ("details", "erase", "hand-over", "new-episode")),
        *(f"episodes/{episode}/{name}/" for name in ("reminder", "re-examine")),
        *(f"examinations/{examination.pk}/{name}/" for name in ("action", "withdraw", "correct", "similar", "today")),
    ):
        assert page.goto(f"/patients/{address}").ok != address.startswith("unsaved")
        check_page(page)
    cast.physician.is_active = False
    cast.physician.save()
    manager = open_browser(cast.manager)
    manager.goto("/patients/reassign/")
    check_page(manager)
