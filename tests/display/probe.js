// Added to a report by the tests: picks each series in turn, and writes down what the page then shows.
const faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(`blocked ${event.blockedURI}`));
console.warn = console.error = (...words) => faults.push(words.join(" "));
const pause = () => new Promise((done) => setTimeout(done, 100));

(async () => {
  while (document.body?.dataset.shown === undefined) await pause();
  const picker = document.getElementById("series");
  const layer = (name) => Bokeh.documents[0].get_model_by_name(name).data;
  const charts = Bokeh.index.roots.map((view) => view.model).filter((model) => model.x_range);
  const series = [];
  for (const [place, option] of [...picker.options].entries()) {
    picker.selectedIndex = place;
    picker.dispatchEvent(new Event("change"));
    await pause();
    const { x_range, y_range } = charts[0];
    series.push({
      name: option.textContent,
      history: [...layer("history").y],
      forecast: [...layer("forecast").y],
      band: layer("bands").ys80.flat(),
      past: [...layer("past").y].filter(Number.isFinite),
      known: [...layer("known0").y],
      marks: [...layer("anomalies").y],
      heat: [...layer("heat").mean],
      darkest: charts.find((chart) => chart.right.length).right[0].color_mapper.metrics.max,
      view: [x_range.end, y_range.start, y_range.end],
      alarms: document.querySelector("[data-series]:not([hidden])").textContent,
    });
  }
  const seen = { series, faults, charts: charts.length, text: document.body.innerText, ran: window.ran };
  document.documentElement.textContent = `seen:${encodeURIComponent(JSON.stringify(seen))}:seen`;
})();
