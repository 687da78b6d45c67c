// Runs once the charts are drawn. `stored` holds each series' columns by layer, and `layers` what the charts show.
const picker = document.getElementById("series");
const finite = (values) => Array.from(values).filter(Number.isFinite);
const extent = (values) => [Math.min(...values), Math.max(...values)];

// A polygon for each run of the forecast between gaps.
function bands(forecast) {
  const runs = [[]];
  forecast.y.forEach((y, at) => (Number.isFinite(y) ? runs.at(-1).push(at) : runs.push([])));
  const around = (out, back) =>
    runs.map((run) => [...run.map((at) => out[at]), ...run.map((at) => back[at]).reverse()]);
  return {
    xs: around(forecast.x, forecast.x),
    ys80: around(forecast.lo80, forecast.hi80),
    ys95: around(forecast.lo95, forecast.hi95),
  };
}

function setRange(range, [low, high], margin) {
  const room = margin * (high - low) || Math.abs(high) * 1e-6 || 1;
  range.setv({ start: low - room, end: high + room });
}

function fitHeight() {
  const { start, end } = chart.x_range;
  const inView = (data, name) => finite(data[name].filter((_, at) => start <= data.x[at] && data.x[at] <= end));
  const lines = Object.keys(layers).filter((name) => /^(history|past|plan)/.test(name));
  const values = lines.flatMap((name) => inView(layers[name].data, "y"));
  values.push(...inView(layers.forecast.data, "lo95"), ...inView(layers.forecast.data, "hi95"));
  if (values.length) setRange(chart.y_range, extent(values), 0.05);
}

function show() {
  const series = stored[picker.selectedIndex];
  for (const [name, columns] of Object.entries(series)) layers[name].data = { ...layers[name].data, ...columns };
  layers.bands.data = bands(series.forecast);
  for (const key of document.querySelectorAll("[data-layer]")) key.hidden = !series[key.dataset.layer].x.length;

  // The window opens on four horizons before the forecast, and on a few dozen readings at least.
  const past = finite(series.history.x);
  const [first, last] = extent([...past, ...finite(series.forecast.x)]);
  const opening = Math.min(past.at(-1) - 4 * (last - past.at(-1)), past.at(-40) ?? first);
  setRange(whole.x_range, [first, last], 0.01);
  setRange(whole.y_range, extent(finite(series.history.y)), 0.05);
  setRange(chart.x_range, [Math.max(opening, first), last], 0.01);
  chart.x_range.setv({ reset_start: chart.x_range.start, reset_end: chart.x_range.end });
  fitHeight();
  for (const part of document.querySelectorAll("[data-series]")) {
    part.hidden = Number(part.dataset.series) !== picker.selectedIndex;
  }
  document.body.dataset.shown = picker.selectedIndex;
}

chart.x_range.change.connect(fitHeight);
picker.addEventListener("change", show);
show();
