"use strict";
// Turns the list of all steps into a viewer that shows one at a time.
{
  const playInterval = 1200;
  const links = [...document.querySelectorAll("nav a")];
  const cards = links.map((link) => document.querySelector(link.hash));
  const button = (id) => document.getElementById(id);
  let current = 0;
  let side = "before";
  let player = 0;

  const draw = () => {
    const card = cards[current];
    const figures = [...card.querySelectorAll("figure")];
    const shown = figures.find((figure) => figure.className === side) ?? figures[0];
    for (const figure of figures) figure.hidden = figure !== shown;
    for (const name of ["before", "after"]) {
      button(name).disabled = !card.querySelector(`figure.${name}`);
      button(name).setAttribute("aria-pressed", shown?.className === name);
    }
    button("previous").disabled = current === 0;
    button("next").disabled = current === cards.length - 1;
  };

  const pause = () => {
    clearInterval(player);
    player = 0;
    button("play").textContent = "Play";
  };

  const show = (index) => {
    cards[current].hidden = true;
    links[current].removeAttribute("aria-current");
    current = Math.max(0, Math.min(index, cards.length - 1));
    cards[current].hidden = false;
    links[current].setAttribute("aria-current", "step");
    links[current].scrollIntoView({ block: "nearest" });
    draw();
    try {
      history.replaceState(null, "", links[current].hash);
    } catch {
      // A sandboxed preview has no address to keep up to date.
    }
  };

  const go = (index) => {
    pause();
    show(index);
  };

  const pick = (name) => {
    side = name;
    draw();
  };

  const play = () => {
    if (player) return pause();
    if (current === cards.length - 1) show(0);
    button("play").textContent = "Pause";
    player = setInterval(() => {
      show(current + 1);
      if (current === cards.length - 1) pause();
    }, playInterval);
  };

  const next = () => go(current + 1);
  const previous = () => go(current - 1);
  const nextProblem = () => {
    const marked = links.flatMap((link, index) => (link.dataset.problem === undefined ? [] : [index]));
    go(marked.find((index) => index > current) ?? marked[0] ?? current);
  };
  const keys = new Map(Object.entries({
    j: next, ArrowRight: next, k: previous, ArrowLeft: previous, p: play, n: nextProblem,
    g: () => go(0), G: () => go(cards.length - 1), f: () => pick(side === "before" ? "after" : "before"),
  }));
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !keys.has(event.key)) return;
    event.preventDefault();
    keys.get(event.key)();
  });
  const clicks = { next, previous, play, before: () => pick("before"), after: () => pick("after") };
  for (const [id, action] of Object.entries(clicks)) button(id).addEventListener("click", action);
  links.forEach((link, index) => link.addEventListener("click", (event) => {
    event.preventDefault();
    go(index);
  }));

  const followAddress = () => {
    const named = links.findIndex((link) => link.hash === location.hash);
    go(named < 0 ? links.findIndex((link) => link.hash === `#step-${document.body.dataset.first}`) : named);
  };
  addEventListener("hashchange", followAddress);
  for (const card of cards) card.hidden = true;
  document.querySelector(".controls").hidden = false;
  followAddress();
}
