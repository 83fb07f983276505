// Conveniences for saving from the findings form, which also saves without this script.
(() => {
  const form = document.getElementById("findings");
  const save = form.querySelector("[data-save]");
  const signIn = form.querySelector("[data-sign-in]");

  // Among the findings, Enter only shows the advice. In the box that saves, it saves.
  document.getElementById("save")?.addEventListener("keydown", (event) => {
    if (save && event.key === "Enter" && event.target.matches("input")) {
      event.preventDefault();
      save.click();
    }
  });

  // The header's sign-in link would lose the typed findings, so the form's own sign-in button is pressed instead.
  document.addEventListener("click", (event) => {
    const link = event.target.closest(".site-header a");
    const entered = form.querySelectorAll("[data-finding] :is(.choices :checked, input[type=text], select)");
    if (signIn && link?.pathname === signIn.dataset.signIn && [...entered].some((input) => input.value)) {
      event.preventDefault();
      signIn.click();
    }
  });

  // A field that was touched counts as examined now, even if its value ends up as it was. Without this script, the
  // server can tell that only of the fields that changed.
  const touched = form.elements["record-touched"];
  form.addEventListener("input", ({ target }) => {
    const name = target.closest(".finding[data-finding]")?.dataset.finding;
    if (!touched || !name) return;
    const names = new Set(touched.value.split(" ")).add(name);
    touched.value = [...names].join(" ").trim();
  });
  // A click on the choice that is already selected confirms it, but the browser fires no input event for that.
  form.addEventListener("click", ({ target }) => {
    const confirms = touched && target.matches(".choices input") && target.defaultChecked;
    if (confirms) target.dispatchEvent(new Event("input", { bubbles: true }));
  });

  // A value that is carried from an earlier entry has a tag until its field is touched.
  const carried = document.getElementById("carried");
  for (const item of carried?.querySelectorAll("[data-carried]") ?? []) {
    const finding = document.getElementById(`finding-${item.dataset.carried}`);
    const tag = Object.assign(document.createElement("span"), { className: "carried-tag" });
    tag.textContent = carried.dataset.tag;
    finding.querySelector(".name").append(tag);
    finding.addEventListener("input", () => tag.remove(), { once: true });
  }
})();
