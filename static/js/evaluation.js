// The slider moves the marker along its ROC curve. The server has worked out every position and its words.
document.documentElement.classList.add("js");

document.addEventListener("input", ({ target }) => {
  if (!target.matches(".evaluation input[data-places]")) return;
  const figure = target.closest("figure");
  const [x, y] = target.dataset.places.split(" ")[target.value].split(",");
  const text = target.dataset.texts.split("|")[target.value];
  figure.querySelector(".marker").setAttribute("cx", x);
  figure.querySelector(".marker").setAttribute("cy", y);
  figure.querySelector("output").textContent = text;
  target.setAttribute("aria-valuetext", text);
});
