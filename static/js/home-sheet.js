// The patient goes by the clock on the wall, and the site's time zone may be another.
(() => {
  const due = new Date(Date.now() + 24 * 3600 * 1000);
  const local = new Date(due - due.getTimezoneOffset() * 60 * 1000);
  document.getElementById("recheck").value = `${local.toISOString().slice(0, 13)}:00`;
  document.getElementById("zone").remove();
})();
