// Helpers for arrays.

export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
export const distinct = (items) => [...new Set(items)];
export const natural = new Intl.Collator("en", { numeric: true }).compare;

export function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  }
  return groups;
}
