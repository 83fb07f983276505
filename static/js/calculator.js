// Keeps the advice in step with the findings. Advice that may be out of date is never left readable.
(() => {
  const form = document.getElementById("findings");
  const advice = document.getElementById("advice");
  const summary = document.getElementById("summary");
  const TYPING_PAUSE = 250;
  const TIMEOUT = 8000;
  const WATCH_EVERY = 10000;
  // These are most of an answer's length and work, so the server sends their content only while they are open.
  const LONG_FOLDS = ["why", "what-next", "scores"];

  const unfolded = new Map();
  let request = null;
  let timer = null;
  let failed = Boolean(advice.querySelector("[role=alert]"));

  // "toggle" does not bubble.
  advice.addEventListener("toggle", ({ target }) => {
    if (target.id) unfolded.set(target.id, target.open);
    if (target.open && target.querySelector("[data-left-out]")) fetchAnswer();
  }, true);

  function show(content) {
    const focused = advice.contains(document.activeElement) && document.activeElement.closest("[id]").id;
    for (const [id, open] of unfolded) content.getElementById(id)?.toggleAttribute("open", open);
    advice.replaceChildren(content);
    if (focused) {
      const again = document.getElementById(focused) ?? advice;
      (again.matches("details") ? again.querySelector("summary") : again).focus({ preventScroll: true });
    }
    const shown = advice.querySelector("[data-summary]").dataset;
    summary.firstElementChild.textContent = shown.summary;
    summary.lastElementChild.textContent = shown.share ?? "";
    summary.parentElement.dataset.tone = shown.tone ?? "";
    form.classList.remove("outdated");
    advice.removeAttribute("aria-busy");
  }

  // Mending a refused value may take a unit, which a phone's number pad cannot type.
  function offerLetters(input) {
    if (input.hasAttribute("aria-invalid")) input.removeAttribute("inputmode");
  }
  form.addEventListener("focusout", ({ target }) => offerLetters(target));

  function showNotes(notes, errors) {
    for (const finding of form.querySelectorAll("[data-finding]")) {
      const name = finding.dataset.finding;
      const note = document.getElementById(`note-${name}`);
      if (!note) continue;
      note.textContent = errors[name] ?? notes[name] ?? "";
      note.classList.toggle("field-error", name in errors);
      const input = document.getElementById(`input-${name}`);
      if (name in errors) input?.setAttribute("aria-invalid", "true");
      else input?.removeAttribute("aria-invalid");
      if (input && input !== document.activeElement) offerLetters(input);
    }
    document.getElementById("findings-problems")?.remove();
  }

  // Each section opens once, so one that was closed by hand stays closed.
  const opened = new Set();
  function openAsked(sections) {
    for (const name of sections.filter((each) => !opened.has(each))) {
      opened.add(name);
      document.getElementById(`section-${name}`)?.setAttribute("open", "");
    }
  }

  function fail(response) {
    failed = true;
    const signedOut = response && (response.type === "opaqueredirect" || [401, 403].includes(response.status));
    const id = signedOut ? "signed-out" : "no-connection";
    const notice = document.getElementById(id).content.cloneNode(true);
    const card = notice.firstElementChild;
    // A ticked red flag carries its own alarm text, so it is shown even without the server.
    const alarm = form.querySelector("[data-alarm]:checked")?.dataset.alarm;
    if (alarm) {
      card.prepend(Object.assign(document.createElement("p"), { className: "notice error urgent", textContent: alarm }));
      Object.assign(card.dataset, { summary: alarm, tone: "urgent" });
    }
    if (advice.firstElementChild?.dataset.summary !== card.dataset.summary
        || advice.hasAttribute("aria-busy")) show(notice);
  }

  // Drops any request for advice that is planned or under way, since another will follow.
  function awaitAnother() {
    clearTimeout(timer);
    request?.abort();
    request = null;
    advice.setAttribute("aria-busy", "true");
  }

  function outdate() {
    awaitAnother();
    form.classList.add("outdated");
  }

  function update() {
    outdate();
    fetchAnswer();
  }

  // By itself this leaves the advice readable, which is right as long as the findings have not changed.
  async function fetchAnswer() {
    awaitAnother();
    const mine = (request = new AbortController());
    const timeout = setTimeout(() => mine.abort(), TIMEOUT);
    const body = new URLSearchParams();
    for (const input of form.querySelectorAll("[data-finding] :is(input, select)")) {
      if (input.value && (input.type !== "radio" || input.checked)) body.append(input.name, input.value);
    }
    const headers = { "X-Closed-Folds": LONG_FOLDS.filter((id) => !unfolded.get(id)).join(" ") };
    let response;
    try {
      const options = { method: "POST", body, headers, redirect: "manual", signal: mine.signal };
      response = await fetch(form.dataset.update, options);
      if (!response.ok) throw new Error(response.status);
      const answer = await response.json();
      if (request !== mine) return;
      failed = false;
      showNotes(answer.notes, answer.errors);
      openAsked(answer.asked);
      form.dispatchEvent(new CustomEvent("asked", { detail: answer.questions }));
      const parsed = document.createElement("template");
      parsed.innerHTML = answer.html;
      show(parsed.content);
    } catch {
      if (request !== mine) return;
      showNotes({}, {});
      fail(response);
    } finally {
      clearTimeout(timeout);
    }
  }

  // Notices a newly published version, a lost connection and its return while nobody types.
  // The X-Background header keeps these requests from counting as activity, which would prolong the sign-in.
  async function watch() {
    if (document.hidden || advice.hasAttribute("aria-busy")) return;
    const before = request;
    let response;
    try {
      const options = { headers: { "X-Background": "1" }, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT) };
      response = await fetch(form.dataset.version, options);
      if (!response.ok) throw new Error(response.status);
      const live = await response.text();
      const shown = form.elements["shown-version"]?.value;
      if (request === before && (failed || (shown && shown !== live))) update();
    } catch {
      if (request === before) fail(response);
    }
  }

  form.addEventListener("input", ({ target }) => {
    const finding = target.closest("[data-finding]");
    if (!finding) return;
    // The note under the field says how the previous value was read, so it no longer applies.
    finding.querySelector(".note:not(.field-error)")?.replaceChildren();
    outdate();
    timer = setTimeout(update, target.type === "text" ? TYPING_PAUSE : 0);
  });
  form.addEventListener("submit", (event) => {
    if (event.submitter?.name !== "update") return;
    event.preventDefault();
    update();
  });
  setInterval(watch, WATCH_EVERY);
  document.addEventListener("visibilitychange", watch);
  window.addEventListener("online", watch);
  window.addEventListener("offline", watch);
  window.addEventListener("pageshow", (event) => event.persisted && update());
  // Something may have been typed before this script arrived.
  function touched(input) {
    if (input.matches("option")) return input.selected !== input.defaultSelected;
    return input.type === "radio" ? input.checked !== input.defaultChecked : input.value !== input.defaultValue;
  }
  if ([...form.querySelectorAll("[data-finding] :is(input, option)")].some(touched)) update();

  advice.addEventListener("click", async (event) => {
    const link = event.target.closest('a[href^="#finding-"]');
    const finding = link && document.getElementById(link.hash.slice(1));
    if (finding) {
      event.preventDefault();
      unfoldAround(finding);
      finding.scrollIntoView({ block: "center" });
      finding.querySelector("input:checked, input[type=text], select").focus({ preventScroll: true });
    }

    const copy = event.target.closest("[data-copy]");
    if (copy) {
      const text = document.getElementById(copy.dataset.copy);
      try {
        await navigator.clipboard.writeText(text.textContent);
        document.getElementById("copied").textContent = copy.dataset.done;
      } catch {
        // Browsers offer the clipboard only over HTTPS or on loopback.
        text.closest("details").open = true;
        getSelection().selectAllChildren(text);
        document.getElementById("copied").textContent = copy.dataset.refused;
      }
    }
  });
})();
