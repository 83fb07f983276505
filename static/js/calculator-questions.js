// Brings a folded question out when it could matter for this patient, and answers several questions with one tap.
(() => {
  const form = document.getElementById("findings");
  let asked = null;

  // Nothing moves while it is in use or while its fold is open.
  function place() {
    for (const slot of asked ? form.querySelectorAll("[data-slot]") : []) {
      const name = slot.dataset.slot;
      const finding = document.getElementById(`finding-${name}`);
      const fold = form.querySelector(`[data-fold="${name}"]`);
      const home = asked.includes(name) || form.elements[name].value ? slot : fold;
      const inUse = finding.contains(document.activeElement) && home === fold;
      if (finding.parentElement !== home && !inUse && !fold.closest("details").open) home.append(finding);
    }
  }
  form.addEventListener("asked", ({ detail }) => {
    asked = detail;
    place();
  });
  form.addEventListener("toggle", ({ target }) => target.matches(".extra") && place(), true);

  const choicesOf = (button) => button.dataset.tick.trim().split(" ").map((tick) => {
    const [name, value] = tick.split("=");
    return [...form.elements[name]].find((input) => input.value === value);
  });

  function markShortcuts() {
    for (const button of form.querySelectorAll(".shortcut")) {
      button.setAttribute("aria-pressed", choicesOf(button).every((choice) => choice.matches(":checked")));
    }
  }
  form.addEventListener("input", markShortcuts);
  markShortcuts();

  form.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-tick]");
    for (const choice of button ? choicesOf(button) : []) {
      const control = choice.closest("select") ?? choice;
      // A slip of the finger must not wipe out an abnormal finding.
      if (button.matches(".shortcut") && form.elements[control.name].value && !choice.matches(":checked")) continue;
      form.elements[control.name].value = choice.value;
      control.dispatchEvent(new Event("input", { bubbles: true }));
    }
  });
})();
