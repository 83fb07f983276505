// A ward's computer is often left with a patient on its screen. The page is hidden once its sign-in has ended, and
// not reloaded, so that what was typed is still there when the same person signs in again.
(() => {
  const ASK_EVERY = 60_000;
  const cover = document.getElementById("screen-cover");
  const notice = cover.content.firstElementChild.cloneNode(true);

  async function check() {
    const options = { headers: { "X-Background": "1" }, redirect: "manual", signal: AbortSignal.timeout(ASK_EVERY) };
    const answer = await fetch(cover.dataset.who, options).catch(() => null);
    // A server that is down says nothing about the sign-in.
    if (!answer || !(answer.ok || answer.type === "opaqueredirect")) return;
    const signedIn = answer.ok && (await answer.text()) === cover.dataset.account;
    if (signedIn) notice.remove();
    else if (!notice.isConnected) cover.after(notice);
    document.getElementById("main").classList.toggle("covered", !signedIn);
  }

  setInterval(check, ASK_EVERY);
  document.addEventListener("visibilitychange", () => document.hidden || check());
})();
