// The patient goes by the clock on the wall, and the site's time zone may be another.
(() => {
  const input = document.getElementById("recheck");
  const words = document.getElementById("in-words");
  const due = new Date(Date.now() + 24 * 3600 * 1000);
  // “Saturday at 00:00” would be taken for Saturday night, a day late.
  if (due.getHours() === 0) due.setHours(-1);
  const local = new Date(due - due.getTimezoneOffset() * 60 * 1000);
  input.value = `${local.toISOString().slice(0, 13)}:00`;
  document.getElementById("zone").remove();

  // The field shows the date in the browser's order, and 01/02 may be either month.
  const format = new Intl.DateTimeFormat(input.closest("[lang]").lang, { dateStyle: "full", timeStyle: "short" });
  function spellOut() {
    words.hidden = !input.value;
    if (input.value) words.textContent = format.format(new Date(input.value));
  }
  input.addEventListener("input", spellOut);
  spellOut();
})();
