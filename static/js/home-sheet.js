// For the sheet that a patient takes home: writes out the time of the re-check, and refuses one in the past.
// It also copies each field into plain text for printing, since the content of an input cannot wrap.
(() => {
  const part = (id) => document.getElementById(id);
  // Times are in the site's time zone, as in the report and the archive. They are handled as if they were UTC, so
  // that the browser does not convert them to its own zone.
  const offset = Number(part("home").dataset.offset);
  const siteTime = () => new Date(Date.now() + offset * 1000).toISOString().slice(0, 16);

  function refresh() {
    const recheck = part("recheck");
    const past = Boolean(recheck.value) && recheck.value <= siteTime();
    recheck.min = siteTime();
    if (past) recheck.setAttribute("aria-invalid", "true");
    else recheck.removeAttribute("aria-invalid");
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
