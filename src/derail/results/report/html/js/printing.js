// Paper is white and cannot be unfolded, so the page changes for as long as the print takes.

const CHART_WIDTH = 680; // pixels between the margins of A4 or Letter

/** `redraw` makes the charts anew, in the colours that hold then. */
export function preparePrinting(redraw) {
  const { classList } = document.documentElement;
  let opened = [];
  addEventListener("beforeprint", () => {
    classList.add("paper");
    redraw();
    for (const chart of Object.values(Chart.instances)) {
      chart.options.responsive = false; // the print's layout comes too late for a chart to follow
      chart.update();
      chart.resize(CHART_WIDTH, chart.height);
    }
    opened = [...document.querySelectorAll("details:not([open])")];
    for (const details of opened) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of opened) details.open = false;
    classList.remove("paper");
    redraw();
  });
  // Printing itself changes the scheme to light.
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    if (!classList.contains("paper")) redraw();
  });
}
