// Brings a folded question out when it could matter for this patient, and answers several questions with one tap.
(() => {
  const form = document.getElementById("findings");
  let asked = null;

  // Each folded finding has two places: a slot in the open form, and a fold in the collapsed part of its section.
  // It stands in the slot if the advice asks for it or it has a value. It never moves while the collapsed part is
  // open, and never into that part while it has the focus.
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

  // Returns the radio buttons or options that a button selects. Its data-tick lists them as "name=value name=value".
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
