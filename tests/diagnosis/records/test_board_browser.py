import pytest

from diagnosis.records.patients import Identity
from lexmed.demo.shift import draw_shift
from lexmed.demo.synthetic import create_people
from tests.support.archive import save
from tests.support.browser import check_page

expect = pytest.importorskip("playwright.sync_api").expect


def test_the_board_refreshes_itself_and_a_shift_changes_hands(open_browser, published, settings):
    settings.LEXMED_DEMO = True
    day, surgeon, _night = physicians = [person for person in create_people() if person.is_physician]
    draw_shift(published, physicians)
    giver, taker = open_browser(day), open_browser(surgeon)
    taker.clock.install()
    taker.goto("/patients/board/")
    giver.goto("/patients/board/")
    check_page(giver)
    giver.get_by_role("button", name="Accept").click()
    giver.get_by_role("button", name="Hand over the shift").click()
    check_page(giver)
    giver.get_by_role("combobox").select_option(label="surgeon")
    giver.get_by_role("button", name="Offer the ticked").click()
    expect(giver.get_by_text("Offered to surgeon")).to_be_visible()

    save(day, Identity("Just arrived"))
    taker.get_by_role("link", name="bay 2").focus()
    taker.clock.fast_forward(31_000)
    expect(taker.locator("ol.board")).to_contain_text("Just arrived")
    expect(taker.get_by_role("link", name="bay 2")).to_be_focused()
    taker.get_by_role("button", name="Accept").click()
    expect(taker.get_by_text("6 patients are now yours")).to_be_visible()
    taker.locator("ol.board li", has_text="bay 3").get_by_role("link", name="Take off the board").click()
    taker.get_by_label("Operated on").check()
    taker.get_by_role("button", name="Save").click()
    expect(taker.locator("ol.board")).not_to_contain_text("bay 3")
