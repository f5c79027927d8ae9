// Figures in words. The page holds them unrounded, so each is rounded once, here.

function significant(digits) {
  const fraction = new Intl.NumberFormat("en", { minimumSignificantDigits: digits, maximumSignificantDigits: digits });
  return (value) => (value >= 10 ** digits ? count(value) : fraction.format(value));
}

const count = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const [threeDigits, fourDigits, fiveDigits] = [3, 4, 5].map(significant);
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const day = (time) => time?.slice(0, 10) ?? "";
const times = (ratio) => (ratio == null ? "∞" : `${threeDigits(ratio)}×`);
const percent = (share) => (share == null ? "" : `${(100 * share).toFixed(0)}%`);
const peakShare = (share) => (share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
const signedPercent = new Intl.NumberFormat("en", {
  style: "percent",
  minimumFractionDigits: 1,
  signDisplay: "exceptZero",
}).format;
const listed = (items) => new Intl.ListFormat("en-GB").format(items);

function duration(ns) {
  if (ns == null) return "";
  const [unit, scale] = [
    ["s", 1e9],
    ["ms", 1e6],
    ["µs", 1e3],
  ].find(([, size]) => Number(ns.toPrecision(4)) >= size) ?? ["ns", 1];
  return `${fourDigits(ns / scale)} ${unit}`;
}

/** A board's score, or a user's rate with its unit. */
function scoreText(score, group) {
  if (score == null) return "";
  return group.facets.unit ? `${fiveDigits(score)} ${group.facets.unit}` : score.toFixed(4);
}

/** The rate that limits a run, as `kernelhouse best` chooses it. */
function throughput({ tflops, gbytes_per_s, limited_by }) {
  const [rate, unit] = limited_by === "memory" || !tflops ? [gbytes_per_s, "GB/s"] : [tflops, "TFLOP/s"];
  return rate ? `${threeDigits(rate)} ${unit}` : "";
}

/** What a suite's time is, which must be said wherever one appears. */
function suiteText(group) {
  const average = group.held[0]?.statistic === "geomean" ? "a geometric mean" : "an aggregate";
  return `${average} over a suite of ${plural(group.suite_cases, "case")}`;
}

const sizesText = (sizes, separator = " ") => sizes.map(([name, size]) => `${name}=${size}`).join(separator);

const shapesText = ({ shapes }) =>
  Object.entries(shapes ?? {})
    .map(([name, shape]) => `${name} ${JSON.stringify(shape).replaceAll('"', "")}`)
    .join(" · ");

const deviceText = ({ device, architecture }) =>
  device ?? (architecture ? `unnamed ${architecture} GPU` : "unnamed GPU");

function ago(time) {
  const hours = Math.floor((Date.now() - Date.parse(time)) / 36e5);
  if (hours < 1) return "this hour";
  return `${hours < 48 ? plural(hours, "hour") : plural(Math.floor(hours / 24), "day")} ago`;
}
