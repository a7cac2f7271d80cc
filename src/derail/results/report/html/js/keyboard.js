// Focus stays in sight. A group of many buttons is one tab stop, and the arrow keys move within it.

/** Tells the style sheet how much of `area` a sticky bar covers, which changes as the bar wraps. */
export function keepClear(area, bar) {
  new ResizeObserver(() => {
    const sticks = getComputedStyle(bar).position === "sticky";
    if (bar.isConnected) area.style.setProperty("--covered", `${sticks ? bar.offsetHeight : 0}px`);
  }).observe(bar);
}

function nearest(buttons, from, direction) {
  const origin = from.getBoundingClientRect();
  const offsets = buttons.map((button) => {
    const box = button.getBoundingClientRect();
    return { button, along: (box.top - origin.top) * direction, across: Math.abs(box.left - origin.left) };
  });
  const ahead = offsets.filter(({ along }) => along > origin.height / 2);
  return ahead.sort((a, b) => Math.round(a.along - b.along) || a.across - b.across)[0]?.button;
}

export function roving(group) {
  const buttons = [...group.querySelectorAll("button:enabled")];
  let [stop] = buttons;
  for (const button of buttons.slice(1)) button.tabIndex = -1;
  group.addEventListener("focusin", ({ target }) => {
    if (!buttons.includes(target)) return;
    stop.tabIndex = -1;
    stop = target;
    stop.tabIndex = 0;
  });
  const moves = {
    ArrowLeft: () => buttons[buttons.indexOf(stop) - 1],
    ArrowRight: () => buttons[buttons.indexOf(stop) + 1],
    ArrowUp: () => nearest(buttons, stop, -1),
    ArrowDown: () => nearest(buttons, stop, 1),
    Home: () => buttons[0],
    End: () => buttons.at(-1),
  };
  group.addEventListener("keydown", (event) => {
    // With Alt, the arrows are the browser's Back and Forward.
    if (event.target !== stop || !moves[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    moves[event.key]()?.focus();
  });
  return group;
}
