// Proposes the values of a pasted laboratory report. Nothing enters the form until they are taken.
for (const box of document.querySelectorAll("[data-report]")) {
  const text = box.querySelector("textarea");
  const proposals = box.querySelector(".proposals");
  let request = null;
  let timer = null;
  const fieldOf = (finding) => document.getElementById(`input-${finding}`);
  const all = (selector) => [...proposals.querySelectorAll(selector)];
  const chosen = () => all("[data-offers][aria-pressed='true']").map((offer) => offer.dataset);

  // Returns the filled findings that taking the chosen values would empty, because none of these replaces them.
  function emptied() {
    const taken = chosen();
    const others = taken.flatMap(({ empties }) => empties.split(" ").filter(Boolean));
    return others.filter((finding) => fieldOf(finding)?.value && !taken.some(({ offers }) => offers === finding));
  }

  function showWhatTakingDoes() {
    const count = chosen().length;
    for (const note of all("[data-emptied]")) note.hidden = !emptied().includes(note.dataset.emptied);
    for (const label of all("[data-count]")) label.hidden = Number(label.dataset.count) !== count;
    for (const button of all("[data-take]")) button.hidden = !count;
  }

  function choose(offer) {
    const wasChosen = offer.getAttribute("aria-pressed") === "true";
    for (const other of all("[data-offers]")) {
      if (other.dataset.offers === offer.dataset.offers) other.setAttribute("aria-pressed", other === offer && !wasChosen);
    }
    showWhatTakingDoes();
  }

  function enter(finding, value, unit) {
    const input = fieldOf(finding);
    input.value = value;
    for (const choice of document.getElementsByName(`${finding}-unit`)) choice.checked = choice.value === unit;
    unfoldAround(input);
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  async function propose() {
    const mine = (request = new AbortController());
    const timeout = setTimeout(() => mine.abort(), 8000);
    try {
      const body = new URLSearchParams({ report: text.value });
      const response = await fetch(box.dataset.report, { method: "POST", body, redirect: "manual", signal: mine.signal });
      if (!response.ok && response.status !== 429) throw new Error(response.status);
      const html = await response.text();
      if (request !== mine) return;
      proposals.innerHTML = html;
      showWhatTakingDoes();
    } catch {
      if (request === mine) proposals.textContent = box.dataset.failed;
    } finally {
      clearTimeout(timeout);
    }
  }

  text.addEventListener("input", () => {
    clearTimeout(timer);
    request = null;
    proposals.replaceChildren();
    if (text.value.trim()) timer = setTimeout(propose, 200);
  });

  proposals.addEventListener("click", ({ target }) => {
    const offer = target.closest("[data-offers]");
    if (offer) choose(offer);
    if (!target.closest("[data-take]")) return;
    for (const finding of emptied()) enter(finding, "");
    for (const taken of chosen()) enter(taken.offers, taken.text, taken.unit);
    text.value = "";
    proposals.textContent = box.dataset.taken;
    proposals.focus({ preventScroll: true });
  });
}
