// Behaviour that every page shares. Pages work without it.
document.documentElement.classList.add("js");

function unfoldAround(element) {
  for (let part = element.closest("details"); part; part = part.parentElement.closest("details")) part.open = true;
}

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-print]")) window.print();

  // An error summary may link to a field inside a folded part, or to a group of choices.
  const link = event.target.closest('.error-summary a[href^="#"]');
  const target = link && document.getElementById(link.hash.slice(1));
  if (target) {
    event.preventDefault();
    unfoldAround(target);
    target.scrollIntoView({ block: "center" });
    (target.querySelector("input, select, textarea") ?? target).focus({ preventScroll: true });
  }
});

// A browser that cannot send a form replaces the page, and what was typed, with its own error page.
// So a form about a patient, which has a stamp, is sent only once the server has answered a probe.
let reachable = null;
document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || reachable === form || !form.elements["record-stamp"]) return;
  event.preventDefault();
  form.querySelector(".not-sent")?.remove();
  const answer = await fetch("/healthz", { signal: AbortSignal.timeout(10000) }).catch(() => null);
  if (answer?.ok) {
    reachable = form;
    form.requestSubmit(submitter);
    reachable = null;
  } else if (!form.querySelector(".not-sent")) {
    const notice = document.getElementById("not-sent").content.firstElementChild.cloneNode(true);
    (submitter ?? form.lastElementChild).before(notice);
    notice.focus();
  }
});

// A double click sends a form only once. The browser would drop the first answer, and the second request may find
// a one-time link used or the patient erased. The same form can be sent again after a few seconds, since a download
// or a failed request leaves the page in place.
const REPEAT_WITHIN = 5000;
let lastSent = null;
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
  const sender = event.submitter ?? event.target;
  const content = String(new URLSearchParams(new FormData(event.target)));
  const same = lastSent?.sender === sender && lastSent.content === content;
  if (same && event.timeStamp - lastSent.at < REPEAT_WITHIN) event.preventDefault();
  else lastSent = { sender, content, at: event.timeStamp };
});
window.addEventListener("pageshow", (event) => {
  if (event.persisted) lastSent = null;
});
// A progress bar that reloads the page would cut off the answer to the form. Its next poll reloads instead.
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const sending = lastSent && event.timeStamp - lastSent.at < REPEAT_WITHIN;
  if (sending && event.detail.xhr.getResponseHeader("HX-Refresh")) event.preventDefault();
});

// A job that ends reloads its page, which would cancel a link or button that was just pressed. After a download the
// page is still there, and a later poll reloads it.
let leavingAt = -Infinity;
window.addEventListener("beforeunload", (event) => (leavingAt = event.timeStamp));
document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (event.target.matches(".job") && event.timeStamp - leavingAt < REPEAT_WITHIN) event.preventDefault();
});

// htmx leaves the old content in place when a request fails, without a word.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) document.getElementById("out-of-date").hidden = true;
});
for (const failure of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, () => (document.getElementById("out-of-date").hidden = false));
}

// htmx notes the current path even with its history off, and a path may point at a patient's record.
try {
  sessionStorage.removeItem("htmx-current-path-for-history");
} catch {
  // In another site's frame a browser may deny all storage, also to htmx.
}
