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

// htmx notes the current path even with its history off, and a path may point at a patient's record.
sessionStorage.removeItem("htmx-current-path-for-history");
