// Keeps the clicked evidence in the address, and asks again while the playground is busy. Pages work without it.
const evidence = document.getElementById("evidence");

function remember() {
  const set = [...new FormData(evidence)].filter(([, value]) => value !== "");
  const address = evidence.getAttribute("action") + (set.length ? `?${new URLSearchParams(set)}` : "");
  history.replaceState(null, "", address);
  for (const next of document.querySelectorAll('.site-header input[name="next"]')) next.value = address;
  for (const link of document.querySelectorAll("a[data-sign-in]")) link.search = new URLSearchParams({ next: address });
}

if (evidence) {
  let retry;
  evidence.addEventListener("change", () => {
    clearTimeout(retry);
    remember();
  });
  evidence.addEventListener("htmx:responseError", (event) => {
    const { xhr } = event.detail;
    if (xhr.status !== 429) return;
    event.stopPropagation();
    evidence.classList.add("waiting");
    retry = setTimeout(() => htmx.trigger(evidence, "change"), 1000 * xhr.getResponseHeader("Retry-After"));
  });
  evidence.addEventListener("htmx:afterSwap", () => evidence.classList.remove("waiting"));
}

document.addEventListener("focusin", (event) => {
  if (event.target.id === "share-link") event.target.select();
});

const again = document.querySelector("form[data-retry]");
if (again) setTimeout(() => again.submit(), 1000 * again.dataset.retry);
