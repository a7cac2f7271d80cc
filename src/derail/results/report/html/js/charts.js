// Charts take their colours from the style sheet, so they are drawn again when the scheme changes.

export const colour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
export const faded = (hex, alpha) => Chart.helpers.color(hex).alpha(alpha).rgbString();

export function dropCharts(section) {
  for (const canvas of section.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
}

export function draw(canvas, config) {
  const { defaults } = Chart;
  Object.assign(defaults, { animation: false, maintainAspectRatio: false, color: colour("soft") });
  defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const scale of Object.values(config.options.scales)) {
    Object.assign(scale, { grid: { color: colour("line"), tickLength: 14, tickColor: "transparent" } });
    scale.border = { display: false };
  }
  return new Chart(canvas, config);
}

export function percentAxis(text, max = 100) {
  return {
    min: 0,
    max,
    title: { display: true, text },
    ticks: { callback: (it) => `${it}%`, maxTicksLimit: 7 },
  };
}
