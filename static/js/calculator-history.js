// Keeps the findings in this entry of the browser's history, so that Reload and Back restore them, with a notice.
// A form that is opened afresh is another history entry, and so starts empty for the next patient.
(() => {
  const form = document.getElementById("findings");
  const restored = document.getElementById("restored");
  const cleared = document.getElementById("cleared");
  const examples = document.getElementById("examples");
  const KEPT_FOR = 12 * 3600 * 1000;
  const owner = `${form.dataset.owner} ${location.pathname}`;
  const filled = () => [...form.querySelectorAll("[data-finding] :is(.choices :checked, [type=text], select)")].some((input) => input.value);
  const isExample = () => new URL(location).searchParams.has("example");

  // What a record filled in is read afresh, since it may have changed. Only what was touched is laid over it.
  const fromRecord = form.elements["record-touched"] ?? form.elements["filled-from"];
  const touched = new Set(form.elements["record-touched"]?.value.split(" "));

  // Reload and Back request the entry's URL again, so it must not load an example or clear the form a second time.
  function remember(state) {
    const address = new URL(location);
    for (const name of ["example", "cleared"]) address.searchParams.delete(name);
    history.replaceState(state, "", address);
  }

  function keep() {
    const inputs = [...form.querySelectorAll("[data-finding] :is([type=text], [type=radio]:checked, select)")];
    const own = inputs.filter((input) => !fromRecord || touched.has(input.closest("[data-finding]").dataset.finding));
    remember({ owner, at: Date.now(), values: own.map((input) => [input.name, input.value]) });
  }

  // Restores the kept findings, and returns whether any field changed. They are never shown to another account.
  function bringBack() {
    const kept = history.state;
    if (!kept?.values) return false;
    if (kept.owner !== owner || Date.now() - kept.at > KEPT_FOR) {
      remember(null);
      return false;
    }
    const changed = [];
    for (const [name, value] of kept.values) {
      const input = [...document.getElementsByName(name)].find((each) => each.type !== "radio" || each.value === value);
      if (!input || (!fromRecord && form.elements[name].value === value)) continue;
      if (input.type === "radio") input.checked = true;
      else input.value = value;
      if (value && !name.endsWith("-unit")) unfoldAround(input);
      changed.push(input);
    }
    for (const input of changed) input.dispatchEvent(new Event("input", { bubbles: true }));
    remember(kept);
    return changed.length > 0;
  }

  form.addEventListener("input", ({ target }) => {
    const finding = target.closest("[data-finding]");
    if (!finding) return;
    touched.add(finding.dataset.finding);
    if (cleared) cleared.hidden = true;
    keep();
  });
  // Once the patient is saved, going Back must not offer the findings again.
  let saving = false;
  window.addEventListener("submit", ({ target, submitter, defaultPrevented }) => {
    if (!defaultPrevented) saving = target === form && !submitter?.matches("[data-sign-in], [name=switch-language]");
  });
  window.addEventListener("pagehide", () => saving && remember(null));

  window.addEventListener("pageshow", ({ persisted }) => {
    const repeated = persisted || ["reload", "back_forward"].includes(performance.getEntriesByType("navigation")[0]?.type);
    // A link to the same address reuses the entry, and yet opens the form afresh.
    if (!repeated) history.replaceState(null, "");
    // A page that arrives with findings, as it does after a change of language, must survive a reload untouched too.
    if (!repeated && filled() && !isExample()) keep();
    const back = !persisted && bringBack();
    // Only the plain calculator has examples. A page for saving is filled from the record, and says so itself.
    const keptByBrowser = repeated && filled() && (persisted || examples);
    restored.hidden = !(back || keptByBrowser);
    if (!restored.hidden) {
      history.scrollRestoration = "manual";
      restored.focus();
    }
    if (cleared && new URL(location).searchParams.has("cleared")) {
      cleared.hidden = history.length < 2;
      remember(null);
    }
  });

  // Clearing opens a new history entry and leaves the findings in the one before, so Undo only has to go back.
  document.addEventListener("click", (event) => {
    if (event.target.closest("#undo-clear")) history.back();
    if (!event.target.closest("[data-clear]")) return;
    if (!cleared.hidden) event.preventDefault();
    else if (!isExample() && !history.state) keep();
  });

  examples?.addEventListener("submit", (event) => {
    if (filled() && !isExample() && !confirm(examples.dataset.question)) event.preventDefault();
  });
})();
