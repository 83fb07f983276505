// Behaviour that every page shares. Pages work without it.
document.documentElement.classList.add("js");

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-print]")) window.print();

  // An error summary may link to a field inside a folded part, or to a group of choices.
  const link = event.target.closest('.error-summary a[href^="#"]');
  const target = link && document.getElementById(link.hash.slice(1));
  if (target) {
    event.preventDefault();
    target.closest("details")?.setAttribute("open", "");
    target.scrollIntoView({ block: "center" });
    (target.querySelector("input, select, textarea") ?? target).focus({ preventScroll: true });
  }
});

// htmx leaves the old content in place when a request fails, without a word.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) document.getElementById("out-of-date").hidden = true;
});
for (const failure of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, () => (document.getElementById("out-of-date").hidden = false));
}

// htmx notes the current path even with its history off, and a path may point at a patient's record.
sessionStorage.removeItem("htmx-current-path-for-history");
