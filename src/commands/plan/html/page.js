"use strict";
// The project's text only ever goes into text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const VERDICTS = {
  fail: { sign: "✗", word: "fail", filter: "fail" },
  run: { sign: "✓", word: "run", filter: "run" },
  maybe: { sign: "?", word: "maybe", filter: "maybe run" },
  skip: { sign: "–", word: "skip", filter: "are skipped" },
  unreached: { sign: "∅", word: "not reached", filter: "are not reached" },
};
const MOST_HOST_COLUMNS = 8;
const MOST_GROUP_COLUMNS = 6;
const MOST_CHOSEN_COLUMNS = 24;
const MOST_NAMES = 12;
const WORDS = Math.ceil(data.hosts.length / 32);
const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Sets of hosts are bitmaps.
const add = (set, host) => (set[host >> 5] |= 1 << (host & 31));
const has = (set, host) => (set[host >> 5] >>> (host & 31)) & 1;
const both = (one, other) => one.map((word, at) => word & other[at]);

function size(set) {
  let count = 0;
  for (let word of set) {
    word -= (word >>> 1) & 0x55555555;
    word = (word & 0x33333333) + ((word >>> 2) & 0x33333333);
    count += Math.imul((word + (word >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
  }
  return count;
}

const decoded = new Map();
function hostSet(index) {
  if (!decoded.has(index)) {
    const [text, set] = [data.sets[index], new Uint32Array(WORDS)];
    if (text.startsWith("b")) {
      const bytes = atob(text.slice(1));
      for (let at = 0; at < bytes.length; at++) set[at >> 2] |= bytes.charCodeAt(at) << (8 * (at & 3));
    } else {
      const numbers = text ? text.split(",").map(Number) : [];
      for (let at = 0; at < numbers.length; at += 2) {
        for (let host = numbers[at]; host < numbers[at] + numbers[at + 1]; host++) add(set, host);
      }
    }
    decoded.set(index, set);
  }
  return decoded.get(index);
}

function names(set) {
  const members = data.hosts.filter((_, host) => has(set, host));
  const more = members.length - MOST_NAMES;
  return members.slice(0, MOST_NAMES).join(", ") + (more > 0 ? ` and ${number(more)} more` : "");
}

/** The hosts and groups that the user has named; else each host of a small play, or the largest groups. */
function columnsOf(play, chosen) {
  const everyone = hostSet(play.hosts);
  const count = size(everyone);
  const hosts = (isWanted, most) =>
    [...data.hosts.keys()].filter((host) => has(everyone, host) && isWanted(data.hosts[host])).slice(0, most).map((host) => {
      const set = new Uint32Array(WORDS);
      add(set, host);
      return { name: data.hosts[host], set, count: 1, isHost: true };
    });
  const groups = (isWanted) =>
    data.groups.filter(([name]) => isWanted(name)).map(([name, members]) => {
      const set = both(hostSet(members), everyone);
      return { name, set, count: size(set) };
    }).filter((group) => group.count > 0);
  if (chosen.length) {
    const isChosen = (name) => chosen.some((pattern) => pattern.test(name));
    return [...groups(isChosen), ...hosts(isChosen, MOST_CHOSEN_COLUMNS)].slice(0, MOST_CHOSEN_COLUMNS);
  }
  if (count <= MOST_HOST_COLUMNS) return hosts(() => true, count);
  const largest = groups(() => true).filter((group) => group.count < count).sort((one, other) => other.count - one.count);
  return [{ name: "all", set: everyone, count }, ...largest.slice(0, MOST_GROUP_COLUMNS)];
}

/** Each verdict that some host of the column has, with the number of those hosts. */
function tally(task, column) {
  return Object.keys(VERDICTS).map((verdict) => {
    const sets = task.cases.filter((one) => one.verdict === verdict).map((one) => hostSet(one.hosts));
    return [verdict, sets.length && size(column.set.map((word, at) => word & sets.reduce((any, set) => any | set[at], 0)))];
  }).filter(([, count]) => count > 0);
}

const cells = new WeakMap();
let rows = [];
let current = null;

function cell(task, column, verdicts) {
  if (!verdicts.length) return element("td");
  const parts = verdicts.map(([verdict, count]) => {
    const { sign, word } = VERDICTS[verdict];
    return element("span", { className: verdict }, `${sign} ${verdicts.length > 1 ? number(count) : word}`);
  });
  const label = verdicts.map(([verdict, count]) => `${VERDICTS[verdict].word} on ${counted(count, "host")}`).join(", ");
  const button = element("button", { type: "button", tabIndex: -1, title: label, ariaLabel: label }, ...parts);
  cells.set(button, { task, column });
  return element("td", {}, button);
}

function draw() {
  const glob = (word) => new RegExp(`^${word.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`, "i");
  const chosen = byId("columns").value.split(/[\s,]+/).filter(Boolean).map(glob);
  rows = [];
  byId("plays").replaceChildren(...data.plays.map((play, at) => {
    const columns = columnsOf(play, chosen);
    const heads = columns.map(({ name, count, isHost }) => element("th", { scope: "col" }, name, isHost ? "" : element("small", {}, counted(count, "host"))));
    const body = element("tbody");
    for (const task of data.tasks.filter((task) => task.play === at)) {
      const tallies = columns.map((column) => tally(task, column));
      const title = element("th", { scope: "row" }, task.title, element("small", {}, task.place ?? ""));
      const row = body.appendChild(element("tr", {}, title, ...columns.map((column, at) => cell(task, column, tallies[at]))));
      rows.push({ row, text: `${task.title} ${task.place ?? ""}`.toLowerCase(), verdicts: tallies.flat().map(([verdict]) => verdict) });
    }
    const about = element("small", {}, `${counted(size(hostSet(play.hosts)), "host")} · ${play.place}`);
    const table = element("table", {}, element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Task"), ...heads)), body);
    return element("section", {}, element("h2", {}, `Play: ${play.name}`, about), table);
  }));
  filter();
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const wanted = [...byId("verdicts").querySelectorAll(":checked")].map((box) => box.value);
  for (const { row, text, verdicts } of rows) {
    row.hidden = !words.every((word) => text.includes(word)) || !verdicts.some((verdict) => wanted.includes(verdict));
  }
  for (const table of document.querySelectorAll("table")) table.hidden = !table.querySelector("tbody tr:not([hidden])");
  byId("shown").value = `${number(rows.filter(({ row }) => !row.hidden).length)} of ${counted(rows.length, "task")}`;
  if (!current?.isConnected || current.closest("[hidden]")) makeCurrent(document.querySelector("tr:not([hidden]) button"));
}

/** Only one cell is a stop for the Tab key. */
function makeCurrent(button) {
  if (current) Object.assign(current, { tabIndex: -1, ariaCurrent: null });
  current = button;
  if (current) current.tabIndex = 0;
}

function explain(button) {
  const { task, column } = cells.get(button);
  makeCurrent(button);
  button.ariaCurrent = "true";
  const parts = task.cases.flatMap((one) => {
    const hosts = both(hostSet(one.hosts), column.set);
    if (!size(hosts)) return [];
    const { sign, word } = VERDICTS[one.verdict];
    const badge = element("span", { className: `badge ${one.verdict}` }, `${sign} ${word}`);
    const values = one.values ? [element("h3", {}, `Arguments on ${one.example}`), element("pre", {}, one.values)] : [];
    return [element("h2", {}, badge, " ", element("span", { className: "dim" }, names(hosts))), ...values, element("h3", {}, "Why"), element("pre", {}, one.why)];
  });
  byId("panel").replaceChildren(element("h2", {}, task.title, element("small", {}, task.place ?? "")), ...parts);
  byId("panel").scrollTop = 0;
}

function neighbour(button, key) {
  const row = button.closest("tr");
  const buttonsOf = (row) => [...row.querySelectorAll("button")];
  const across = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (across) return buttonsOf(row)[buttonsOf(row).indexOf(button) + across];
  const shown = rows.map(({ row }) => row).filter((row) => !row.hidden);
  const down = { ArrowUp: -1, ArrowDown: 1, PageUp: -15, PageDown: 15, Home: -Infinity, End: Infinity }[key];
  const next = down && shown[Math.max(0, Math.min(shown.length - 1, shown.indexOf(row) + down))];
  return next && (next.cells[button.parentElement.cellIndex]?.firstChild ?? buttonsOf(next)[0]);
}

function start() {
  const { counts } = data;
  byId("title").textContent = document.title = `Plan for ${data.title}`;
  const totals = ["run", "skip", "maybe", "fail"].map((verdict) => `${number(counts[verdict])} ${verdict}`).join(", ");
  const failing = data.failed ? ` Certain to fail: ${counted(data.failed, "host")}.` : "";
  byId("totals").textContent = `As Ansible ${data.release} would run it: ${totals}.${failing}`;
  const notes = [...data.assumptions.map((text) => `Assumed: ${text}`), ...data.warnings.map((text) => `Warning: ${text}`)];
  byId("notes").hidden = !notes.length;
  byId("notes").firstChild.textContent = `${counted(data.assumptions.length, "assumption")}, ${counted(data.warnings.length, "warning")}`;
  byId("notes").lastChild.append(...notes.map((text) => element("li", {}, text)));
  byId("verdicts").append(...Object.entries(VERDICTS).map(([value, { sign, filter }]) =>
    element("label", { className: value }, element("input", { type: "checkbox", value, checked: value !== "unreached" }), ` ${sign} ${filter}`)));
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("filters").addEventListener("input", (event) => (event.target.id === "columns" ? draw() : filter()));
  for (const type of ["click", "focusin"]) {
    byId("plays").addEventListener(type, (event) => {
      const button = event.target.closest("button");
      if (button && !button.ariaCurrent) explain(button);
    });
  }
  document.addEventListener("keydown", (event) => {
    const isOnCell = cells.has(event.target);
    const jumps = { "/": event.target.type !== "search" && byId("search"), Escape: current, Enter: isOnCell && byId("panel") };
    const next = jumps[event.key] || (isOnCell && neighbour(event.target, event.key));
    if (next) {
      event.preventDefault();
      next.focus();
    }
  });
  draw();
}

start();
