// Proposes the values of a pasted laboratory report. Nothing enters the form until they are taken.
for (const box of document.querySelectorAll("[data-report]")) {
  const text = box.querySelector("textarea");
  const proposals = box.querySelector(".proposals");
  let request = null;
  let timer = null;
  const fieldOf = (item) => document.getElementById(`input-${item.dataset.proposes}`);

  async function propose() {
    const mine = (request = new AbortController());
    const patience = setTimeout(() => mine.abort(), 8000);
    try {
      const body = new URLSearchParams({ report: text.value });
      const response = await fetch(box.dataset.report, { method: "POST", body, redirect: "manual", signal: mine.signal });
      if (!response.ok) throw new Error(response.status);
      const html = await response.text();
      if (request !== mine) return;
      proposals.innerHTML = html;
      for (const item of proposals.querySelectorAll("[data-text='']")) item.hidden = !fieldOf(item).value;
    } catch {
      if (request === mine) proposals.textContent = box.dataset.failed;
    } finally {
      clearTimeout(patience);
    }
  }

  text.addEventListener("input", () => {
    clearTimeout(timer);
    request = null;
    proposals.replaceChildren();
    if (text.value.trim()) timer = setTimeout(propose, 200);
  });

  proposals.addEventListener("click", ({ target }) => {
    if (!target.closest("[data-take]")) return;
    for (const item of proposals.querySelectorAll("[data-proposes]")) {
      const { dataset } = item;
      const input = fieldOf(item);
      input.value = dataset.text;
      for (const unit of document.getElementsByName(`${dataset.proposes}-unit`)) unit.checked = unit.value === dataset.unit;
      unfoldAround(input);
      input.dispatchEvent(new Event("input", { bubbles: true }));
    }
    text.value = "";
    proposals.textContent = box.dataset.taken;
    proposals.focus({ preventScroll: true });
  });
}
