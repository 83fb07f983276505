// Spells out the re-check, refuses one in the past, and gives the printer text that can wrap.
(() => {
  const part = (id) => document.getElementById(id);
  // Times are the site's, as in the report and the archive. They are handled as if they were UTC.
  const offset = Number(part("home").dataset.offset);
  const siteTime = () => new Date(Date.now() + offset * 1000).toISOString().slice(0, 16);

  function refresh() {
    const recheck = part("recheck");
    const past = Boolean(recheck.value) && recheck.value <= siteTime();
    recheck.min = siteTime();
    past ? recheck.setAttribute("aria-invalid", "true") : recheck.removeAttribute("aria-invalid");
    part("past").hidden = !past;
    part("other-zone").hidden = offset === -60 * new Date().getTimezoneOffset();
    // The field shows the date in the browser's order, and 01/02 may be either month.
    const style = { dateStyle: "full", timeStyle: "short", timeZone: "UTC" };
    const format = new Intl.DateTimeFormat(recheck.closest("[lang]").lang, style);
    part("in-words").textContent = recheck.value && !past ? format.format(new Date(`${recheck.value}Z`)) : "";
    for (const line of document.querySelectorAll("[data-prints]")) line.textContent = part(line.dataset.prints).value;
    return !past;
  }

  document.addEventListener("input", refresh);
  document.addEventListener("htmx:afterSettle", refresh);
  window.addEventListener("beforeprint", refresh);
  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-print]") || refresh()) return;
    event.stopPropagation();
    part("recheck").focus();
  }, true);
  refresh();
})();
