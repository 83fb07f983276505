// The server refuses an oversized table too, but only after the whole upload.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("input[data-limit]")) return;
  const tooLarge = target.files[0]?.size > Number(target.dataset.limit);
  target.setCustomValidity(tooLarge ? target.dataset.refusal : "");
  if (tooLarge) target.reportValidity();
});
