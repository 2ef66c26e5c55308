"use strict";
const traffic = JSON.parse(document.getElementById("traffic").textContent);
const side = traffic.names.length;
// In CSS pixels. The square holds 256 rows of two pixels each.
const square = 512, left = 44, above = 20, below = 44, cell = square / side;
const shades = [[240, 205, 70], [110, 195, 140], [40, 145, 190], [35, 70, 155], [12, 22, 75]];

function shade(level) {
  const at = level * (shades.length - 1), i = Math.min(Math.floor(at), shades.length - 2);
  return `rgb(${shades[i].map((from, k) => Math.round(from + (shades[i + 1][k] - from) * (at - i)))})`;
}

function formatBytes(n) {
  const unit = n < 1 ? 0 : Math.min(Math.floor(Math.log2(n) / 10), 6), x = n / 1024 ** unit;
  return `${x >= 100 ? Math.round(x) : +x.toPrecision(3)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][unit]}`;
}

const formatCount = n => Math.round(n).toLocaleString("en");

// What a PE sends itself is often the most, and would take the colours from all that goes between PEs.
const isOwn = (from, to) => from === to && traffic.group === 1;

// The scale is logarithmic, and spans a factor of ten at least, so that even traffic looks even.
function scaleOf(rows) {
  const used = rows.flatMap((row, from) => row.filter((value, to) => value > 0 && !isOwn(from, to)));
  const most = used.reduce((a, b) => Math.max(a, b), 0);
  const least = Math.max(1, used.reduce((a, b) => Math.min(a, b), most / 10));
  return { least, most, level: value => most > least ? Math.log(value / least) / Math.log(most / least) : 1 };
}

function drawCells(pen, rows, scale, format, density) {
  // Edges on whole device pixels leave no seams.
  const edge = i => Math.round(i * cell * density) / density, gap = side <= 32 ? 1 : 0;
  rows.forEach((row, from) => row.forEach((value, to) => {
    const x = edge(to), y = edge(from);
    pen.fillStyle = !value ? "#f3f4f7" : isOwn(from, to) ? "#c3c8d0" : shade(scale.level(value));
    pen.fillRect(x, y, edge(to + 1) - x - gap, edge(from + 1) - y - gap);
    if (value && side <= 8) {
      pen.fillStyle = !isOwn(from, to) && scale.level(value) > 0.45 ? "#fff" : "#1c2430";
      pen.fillText(format(value), x + cell / 2, y + cell / 2, cell - 6);
    }
  }));
}

function drawAxes(pen) {
  pen.fillStyle = "#566173";
  for (let i = 0; i < side; i += traffic.step) {
    pen.textAlign = "center";
    pen.fillText(i * traffic.group, (i + 0.5) * cell, -9);
    pen.textAlign = "right";
    pen.fillText(i * traffic.group, -5, (i + 0.5) * cell);
  }
}

function drawLegend(pen, scale, format) {
  const ramp = pen.createLinearGradient(0, 0, square, 0);
  shades.forEach((rgb, i) => ramp.addColorStop(i / (shades.length - 1), `rgb(${rgb})`));
  pen.fillStyle = ramp;
  pen.fillRect(0, square + 10, square, 10);
  pen.fillStyle = "#566173";
  for (const [align, level] of [["left", 0], ["center", 0.5], ["right", 1]]) {
    pen.textAlign = align;
    pen.fillText(format(scale.least * (scale.most / scale.least) ** level), level * square, square + 32);
  }
}

function show(id, format, unit) {
  const canvas = document.getElementById(id), caption = document.querySelector(`output[for=${id}]`);
  const rows = traffic[id], scale = scaleOf(rows), density = Math.max(2, Math.ceil(devicePixelRatio));
  const width = left + square, height = above + square + below;
  Object.assign(canvas, { width: width * density, height: height * density });
  canvas.style.width = `${width}px`;
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  pen.translate(left, above);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  drawCells(pen, rows, scale, format, density);
  drawAxes(pen);
  if (scale.most) drawLegend(pen, scale, format);

  const hint = scale.most ? "Point at a cell for its value. Pale is none, and grey stays within a PE." : "None went between PEs.";
  caption.textContent = hint;
  canvas.onpointerleave = () => { caption.textContent = hint; };
  canvas.onpointerdown = canvas.onpointermove = event => {
    const zoom = width / canvas.clientWidth;
    const from = Math.floor((event.offsetY * zoom - above) / cell), to = Math.floor((event.offsetX * zoom - left) / cell);
    const value = rows[from]?.[to];
    caption.textContent = value === undefined ? hint : `${traffic.names[from]} → ${traffic.names[to]}: ${formatCount(value)} ${unit}`;
  };
}

show("bytes", formatBytes, "bytes");
show("calls", formatCount, "calls");
