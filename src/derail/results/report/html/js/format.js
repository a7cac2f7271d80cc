// Figures as text.

/** An exact tie goes to the even digit, as in Python, so 1/16 is 6.2% in every output. */
function rounded(value, digits) {
  const tie = (value * 2 ** (digits + 1)) % 2 === 1;
  const down = tie && Math.floor(value * 10 ** digits) % 2 === 0;
  return (down ? value - 10 ** -(digits + 1) : value).toFixed(digits);
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${rounded(share * 100, 1)}%`;
// A script's rates come without an interval.
export const span = (rate) =>
  "low" in rate && `${rounded(rate.low * 100, 0)}–${rounded(rate.high * 100, 0)}%`;
export const evidence = (rate) => [`${rate.hits}/${rate.n}`, span(rate)].filter(Boolean).join(" · ");
export const money = (cost) =>
  cost === null ? "price unknown" : `$${cost.toFixed(cost >= 1 || !cost ? 2 : 4)}`;
export const tokens = (usage) => usage.input_tokens + usage.output_tokens;
export const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

export const points = (share) => {
  const size = rounded(Math.abs(share * 100), 1);
  return `${share < 0 && Number(size) ? "−" : "+"}${size}`;
};
