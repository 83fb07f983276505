"""Follows each kind of link and presses each kind of button of some sections once, in the browser."""

from functools import partial
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from django.urls import resolve
from playwright.sync_api import expect

from knowledge.jobs.running import unattended
from tests.support.browser import next_page

BUTTONS = "main button"
SURVEY = f"""() => {{
  document.querySelectorAll("details").forEach((folded) => (folded.open = true));
  window.print = () => document.querySelector("main").append("printed");
  // A button that only runs a script is the same on every page.
  const target = (button) =>
    button.type === "button" ? "/" : button.getAttribute("formaction") ?? button.form.getAttribute("action") ?? "";
  // Without the name of its row, which it has for screen readers.
  const label = (button) => [...button.childNodes].filter((n) => n instanceof Text).map((n) => n.data).join("").trim();
  return {{
    state: [location.href, document.querySelector("main").innerText],
    links: [...document.querySelectorAll("a[href]")].filter((a) => a.origin === location.origin).map((a) => a.href),
    buttons: [...document.querySelectorAll("{BUTTONS}")].map((button) =>
      button.checkVisibility() && !button.ariaHidden
        ? [new URL(target(button), location).href, label(button)]
        : null),
  }};
}}"""
# A page that waits for a job would reload itself at a moment of its own choosing.
NO_POLLING = """document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.detail.requestConfig.headers["X-Background"]) event.preventDefault();
})"""
# What a form needs so that sending it can change something.
PREPARE = """([buttons, index, typed]) => {
  const button = document.querySelectorAll(buttons)[index];
  for (const field of button.form?.elements ?? []) {
    const filters = field.closest(".filters") && !button.name;
    if (field.type === "file") {
      const chosen = new DataTransfer();
      if (field.required) chosen.items.add(new File([typed.file], typed.filename));
      field.files = chosen.files;
    } else if (field.name in typed && field.type !== "hidden") {
      field.value = typed[field.name];
    } else if (field.type === "select-one" && (filters || field.validity.valueMissing)) {
      field.selectedIndex = 1;
    } else if (field.validity.valueMissing) {
      if (["radio", "checkbox"].includes(field.type)) field.checked = true;
      else field.value = field.type === "number" ? field.min || 1 : "Some words for it";
    }
  }
  button.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const { x, y, width, height } = button.getClientRects()[0];
  return {
    centre: [x + width / 2, y + height / 2],
    inPlace: button.type === "button" || button.form.hasAttribute("hx-post"),
    name: button.name,
    valid: button.formNoValidate || (button.form?.noValidate ?? true) || button.form.checkValidity(),
  };
}"""


class Control(NamedTuple):
    view: str
    kind: str
    """What it acts on, where one view serves several."""
    label: str = ""


def _page_of(address):
    parts = urlsplit(address)
    view, query = resolve(parts.path).view_name, parse_qs(parts.query)
    if view == "editing:rule_form" and query:  # Without one, it only asks for the finding.
        return Control(view, "filled")
    return Control(view, "".join(query.get("kind", [])))


def _is_document(response):
    return response.request.is_navigation_request() and not 300 <= response.status < 400


class Explorer:
    """`last` has the labels, in order, of the buttons that take others away. `typed` is by field name."""

    def __init__(self, page, namespaces, *, run_jobs=None, last=(), typed=None):
        self.page, self.namespaces, self.run_jobs, self.last, self.typed = page, namespaces, run_jobs, last, typed or {}
        page.add_init_script(NO_POLLING)
        page.set_viewport_size({"width": 800, "height": 400})  # Painting is much of the time.
        self.links, self.visited, self.places, self.pressed, self.here = {}, set(), {}, set(), {}

    def explore(self, start):
        """The labels that were pressed."""
        self.open(start)
        while True:
            left = sorted((control for control in self.places if control not in self.pressed), key=self._turn)
            if at_hand := [control for control in left if control in self.here and control.label not in self.last]:
                self.press(at_hand[0])
            elif unvisited := [page for page in self.links if page not in self.visited]:
                self.visited.add(unvisited[0])
                self.follow(self.links[unvisited[0]], unvisited[0].view)
            elif left:
                self.find(left[0])
                self.press(left[0])
            else:
                return {control.label for control in self.pressed}

    def follow(self, address, view):
        if view.endswith(("export", "mapping", "openapi")):
            assert self.page.request.get(address).ok, address
        else:
            assert self.open(address).ok, address

    def open(self, address):
        response = self.page.goto(address)
        self.survey()
        return response

    def find(self, control):
        for address in reversed(list(self.places[control])):
            if control not in self.here:
                self.open(address)
        assert control in self.here, f"{control} has gone"

    def press(self, control):
        self.pressed.add(control)
        before, form = self.state, self.page.evaluate(PREPARE, [BUTTONS, self.here[control], self.typed])
        # A locator would install Playwright's large script in each page.
        click = partial(self.page.mouse.click, *form["centre"])
        assert form["valid"], control
        if form["inPlace"]:
            click()
            expect(self.page.locator("main"), str(control)).not_to_have_text(before[1], use_inner_text=True)
        elif control.view == "records:export":
            with self.page.expect_download():
                click()
            return
        else:
            with next_page(self.page), self.page.expect_response(_is_document) as navigation:
                click()
            request = navigation.value.request
            while request.redirected_from:
                request = request.redirected_from
            # Chromium does not show the body of a request with files.
            sent = request.post_data or urlsplit(request.url).query or form["name"]
            assert form["name"] in sent, control
            assert navigation.value.status < 400, control
        # A job's progress is an effect too, even if its result is the same as before.
        at_once = self.page.evaluate(SURVEY)["state"]
        self.survey()
        assert before != at_once or before != self.state, control

    def survey(self):
        if self.run_jobs and unattended().exists():
            self.run_jobs()
            self.page.goto(self.page.url.partition("#")[0])
        found = self.page.evaluate(SURVEY)
        self.visited.add(_page_of(self.page.url))
        self.here, self.state = {}, found["state"]
        if not self._within(_page_of(self.page.url)):
            return
        self.links |= {page: address for address in reversed(found["links"]) if self._within(page := _page_of(address))}
        for index, button in enumerate(found["buttons"]):
            if button:
                control = _page_of(button[0])._replace(label=button[1])
                self.here.setdefault(control, index)
                self.places.setdefault(control, {})[self.page.url] = None

    def _within(self, page):
        return page.view.startswith(self.namespaces)

    def _turn(self, control):
        return self.last.index(control.label) if control.label in self.last else -1
