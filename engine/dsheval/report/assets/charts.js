// Accuracy against tokens and against time.
"use strict";
(() => {
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

  const intervals = {
    id: "intervals",
    beforeDatasetsDraw({ ctx, scales, data }) {
      ctx.save();
      Object.assign(ctx, { globalAlpha: 0.35, lineWidth: 3, lineCap: "round" });
      for (const { data: [{ x, low, high }], borderColor } of data.datasets) {
        ctx.strokeStyle = borderColor;
        ctx.beginPath();
        for (const end of [low, high]) ctx.lineTo(scales.x.getPixelForValue(x), scales.y.getPixelForValue(end));
        ctx.stroke();
      }
      ctx.restore();
    },
  };

  function dataset({ label, track, accuracy: [y, low, high], ...point }, measure) {
    const hollow = track === "passive";
    return {
      label: track === "default" ? label : `${label} · ${term("track", track)}`,
      data: [{ x: point[measure], y, low, high }],
      borderColor: colour(point.colour),
      backgroundColor: colour(hollow ? "--card" : point.colour),
      pointStyle: track === "session-reference" ? "triangle" : "circle",
      pointRadius: 6, pointHoverRadius: 8, pointHitRadius: 8, borderWidth: 2, clip: false,
    };
  }

  function draw(canvas) {
    const { measure } = canvas.dataset;
    const axis = (text, more) => ({
      title: { display: true, text }, grid: { color: colour("--line") }, border: { display: false }, ...more,
    });
    const label = ({ dataset, raw }) => `${dataset.label}: ${figure(raw.y)}%, ${figure(raw.x)} ${say(`js-${measure}`)}`;
    const datasets = index.points.map((point) => dataset(point, measure));
    canvas.ariaLabel = datasets.map((set) => label({ dataset: set, raw: set.data[0] })).join("; ");
    Chart.getChart(canvas)?.destroy();
    new Chart(canvas, {
      type: "scatter",
      data: { datasets },
      plugins: [intervals],
      options: {
        animation: false,
        maintainAspectRatio: false,
        layout: { padding: { top: 8, right: 12 } },
        plugins: { legend: { display: false }, tooltip: { callbacks: { title: () => "", label } } },
        scales: {
          x: axis(say(`js-axis-${measure}`), { beginAtZero: true, grace: "5%", ticks: { maxTicksLimit: 6, maxRotation: 0 } }),
          y: axis(say("js-axis-accuracy"), { min: 0, max: 100, ticks: { stepSize: 25, callback: (tick) => `${tick}%` } }),
        },
      },
    });
  }

  function drawAll() {
    Chart.defaults.color = colour("--muted");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    document.querySelectorAll("canvas[data-measure]").forEach(draw);
  }

  drawAll();
  document.addEventListener("restyle", drawAll);
})();
