// Earlier findings never return, and an example never replaces typed ones, without a word.
(() => {
  const form = document.getElementById("findings");
  const restored = document.getElementById("restored");
  const examples = document.getElementById("examples");
  const filled = () => [...form.querySelectorAll("[data-finding] :is(.choices :checked, [type=text])")].some((input) => input.value);

  // Reload and Back repeat the request that made this page: an example, or findings sent to change the language.
  // Once the findings differ from those, the history must lead to the plain form.
  let changed = false;
  form.addEventListener("input", ({ target }) => {
    if (!target.closest("[data-finding]") || changed) return;
    changed = true;
    const address = new URL(location);
    address.searchParams.delete("example");
    history.replaceState(null, "", address);
  });
  const isExample = () => new URL(location).searchParams.has("example");

  window.addEventListener("pageshow", ({ persisted }) => {
    const repeated = persisted || ["reload", "back_forward"].includes(performance.getEntriesByType("navigation")[0]?.type);
    // A page for saving starts from the record, and says so itself.
    restored.hidden = !(repeated && filled() && (persisted || examples));
  });

  examples?.addEventListener("submit", (event) => {
    if (filled() && !isExample() && !confirm(examples.dataset.question)) event.preventDefault();
  });
})();
