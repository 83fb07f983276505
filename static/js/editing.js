// Conveniences for the editor's forms, which work without them.

// Typing a percentage means "my own figures", and choosing a word empties the percentages.
document.querySelector(".rule-form")?.addEventListener("input", ({ target, currentTarget: form }) => {
  if (target.name === "low" || target.name === "high") form.elements.how_often.value = "own";
  if (target.name === "how_often" && target.value !== "own") form.elements.low.value = form.elements.high.value = "";
});

// A guard's condition shows its number field only if it compares with a number.
for (const choice of document.querySelectorAll(".conditions select")) {
  const field = choice.form.elements[`${choice.name}-value`].closest(".field");
  const update = () => field.classList.toggle("unused", !/:(below|from|above):/.test(choice.value));
  choice.addEventListener("change", update);
  update();
}

// A list of choices always ends with one empty row.
for (const list of document.querySelectorAll(".choice-list")) {
  const spare = list.lastElementChild;
  spare.remove();
  list.addEventListener("change", () => {
    if (!list.lastElementChild.value) return;
    const row = list.appendChild(spare.cloneNode(true));
    row.setAttribute("aria-label", spare.getAttribute("aria-label").replace(/\d+$/, list.children.length));
  });
}
