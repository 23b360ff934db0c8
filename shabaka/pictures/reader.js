// Filters, orders and draws the sentences that reader.py writes. Text enters only as text nodes.
"use strict";
document.documentElement.classList.add("scripted");

const PAGE = 20; // sentences
const DOUBTFUL = 70; // percent
const LONGEST_FORM = 32;
const LARGEST_OPEN_TREE = 25; // tokens; a larger one would push the dependencies off the screen
const DESCRIPTION = ["form", "lemma", "root", "upos", "feats"];
const COLUMNS = {
  tokens: [...DESCRIPTION, "xpos", "head", "relation", "level", "word", "confidence"],
  phrases: ["label", "width", "level", "children", "form"],
  arcs: ["form", "word", "source", "width", "row", "posterior", "upos"],
};

const byId = id => document.getElementById(id);
const named = (names, values) => Object.fromEntries(names.map((name, i) => [name, values[i]]));
const highest = values => values.reduce((a, b) => Math.max(a, b), 0);
const chance = percent => (percent === null ? "" : (percent / 100).toFixed(2));

function element(name, classes, ...children) {
  const made = document.createElement(name);
  if (classes) made.className = classes;
  for (const child of children) made.append(child ?? "");
  return made;
}

/** What is compared in a search: no vowels, hamzas, letter case, or marks at the ends. */
function key(text) {
  const bare = text.normalize("NFKD").replace(/[\p{M}\p{Cf}ـ]/gu, "").toLowerCase()
    .replaceAll("ٱ", "ا").replace(/[ىی]/g, "ي").replaceAll("ک", "ك");
  return bare.match(/[^\p{P}+](?:.*[^\p{P}+])?/su)?.[0] ?? bare;
}

const keys = text => text.split(/\s+/).map(key).filter(Boolean);

async function unpacked(section) {
  const bytes = Uint8Array.from(atob(section.dataset.parse), letter => letter.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate-raw"));
  const parse = await new Response(stream).json();
  for (const [table, names] of Object.entries(COLUMNS)) {
    const columns = parse[table] ?? [[]];
    parse[table] = columns[0].map((_, row) => named(names, columns.map(column => column[row])));
  }
  return parse;
}

// The pictures. Rows and columns count from 0, and an end is one past the last.

function placed(item, row, rowEnd, column, columnEnd) {
  item.style.gridArea = `${row + 1} / ${column + 1} / ${rowEnd + 1} / ${columnEnd + 1}`;
  return item;
}

function form(text) {
  const letters = [...(text ?? "")];
  const cut = letters.length > LONGEST_FORM;
  const made = element("span", "form", cut ? `${letters.slice(0, LONGEST_FORM).join("")}…` : text);
  if (cut) made.title = text;
  // A bracket faces as it does in its sentence.
  if (/\p{L}/u.test(text)) made.dir = "auto";
  return made;
}

const tag = (text, classes = "") => element("span", `tag ${classes}`, text);

function wordButton(word, classes, ...children) {
  const button = element("button", classes, ...children);
  button.dataset.word = word;
  return button;
}

function lattice({ words, arcs }) {
  const extents = new Map();
  const boxes = arcs.map(({ form: text, word, source, width, row, posterior, upos }) => {
    const [start, end] = extents.get(word) ?? [source, source];
    extents.set(word, [start, Math.max(end, source + width)]);
    const box = wordButton(word, row ? "" : "chosen", form(text), tag(`${upos} ${posterior}`));
    return placed(box, row + 1, row + 2, source, source + width);
  });
  const written = [...extents].map(([word, extent]) =>
    placed(element("div", "word", form(words[word])), 0, 1, ...extent));
  return [...written, ...boxes];
}

function tree({ phrases, tokens }) {
  const height = phrases.at(-1)?.level, items = [], waiting = [];
  let end = 0, token = 0;
  for (const { label, width, level, children, form: text } of phrases) {
    if (text !== null) {
      const isTrace = label === "-NONE-";
      const leaf = isTrace ? form(text) : wordButton(tokens[token++].word, "", form(text));
      items.push(placed(leaf, height + 1, height + 2, end, ++end));
    }
    const node = element("div", children ? "node phrase" : "node", tag(label));
    const below = waiting.splice(waiting.length - children);
    for (const child of below) {
      child.style.gridRowStart = height - level + 2;
      child.append(element("div", "bar"));
    }
    below[0]?.classList.add("first");
    below.at(-1)?.classList.add("last");
    waiting.push(placed(node, height - level, height - level + 1, end - width, end));
    items.push(node);
  }
  waiting[0]?.classList.add("top");
  return items;
}

function dependencies({ tokens }) {
  const floor = highest(tokens.map(token => token.level)) + 1;
  return tokens.flatMap((token, index) => {
    const { head, confidence } = token, middle = 2 * index + 1;
    const isDoubtful = confidence !== null && confidence < DOUBTFUL;
    const button = wordButton(token.word, "", form(token.form), token.xpos && tag(token.xpos),
      tag(token.upos, "faint"), tag(chance(confidence), isDoubtful ? "doubtful" : "faint"));
    button.style.minWidth = `${(token.relation ?? "").length + 4}ch`;
    placed(button, floor, floor + 1, middle - 1, middle + 1);
    if (head === null) return [button];
    const kind = !head ? "root" : head <= index ? "onward" : "backward";
    const arc = element("div", `arc ${kind}`, element("div", "", head ? token.relation : "root"));
    const from = head ? 2 * head - 1 : middle - 1, row = head ? floor - token.level : 0;
    return [button, placed(arc, row, floor, Math.min(from, middle), Math.max(from, middle))];
  });
}

function figure(title, kind, items, isOpen = true) {
  const grid = element("div", `grid ${kind}`);
  for (const item of items) grid.append(item);
  const caption = element("summary", "", element("bdi", "", title));
  const details = element("details", "", caption, element("div", "picture", grid));
  details.open = isOpen;
  return items.length ? details : "";
}

async function draw(section) {
  const parse = await unpacked(section);
  section.append(
    figure("Lattice: the chosen path, and posteriors", "lattice", lattice(parse)),
    figure("Constituency tree", "tree", tree(parse), parse.tokens.length <= LARGEST_OPEN_TREE),
    figure("Dependencies, and confidences", "arcs", dependencies(parse)),
  );
  section.addEventListener("click", ({ target }) => {
    const word = target.closest("button")?.dataset.word;
    if (word) openWord(section, parse, Number(word));
  });
  return parse;
}

// A word's analyses.

function analysisRows(posterior, tokens, heads) {
  return element("tbody", "", ...tokens.map((token, index) => {
    const head = token.head ? form(heads[token.head - 1].form) : token.head === 0 ? "root" : "";
    const cells = [
      index ? "" : posterior, form(token.form), form(token.lemma), form(token.root),
      [token.upos, token.xpos].filter(Boolean).join(" "), token.feats.replaceAll("|", " "),
      head, token.head ? token.relation : "", chance(token.confidence ?? null),
    ];
    return element("tr", "", ...cells.map(cell => element("td", "", cell)));
  }));
}

function closeWord() {
  byId("word").hidden = true;
  for (const button of document.querySelectorAll("button.open")) button.classList.remove("open");
}

function openWord(section, parse, word) {
  closeWord();
  for (const each of section.querySelectorAll(`[data-word="${word}"]`)) each.classList.add("open");
  const own = parse.tokens.filter(token => token.word === word);
  const only = parse.arcs.find(arc => arc.word === word)?.posterior;
  const analyses = (parse.analyses?.[word] ?? [[only, null]]).map(([posterior, rival]) =>
    analysisRows(posterior, rival?.map(row => named(DESCRIPTION, row)) ?? own, parse.tokens));
  const titles = "Posterior Token Lemma Root Tags Features Head Relation Confidence".split(" ");
  const header = element("tr", "", ...titles.map(title => element("th", "", title)));
  const close = element("button", "", "Close");
  close.addEventListener("click", closeWord);
  byId("word").replaceChildren(close, element("span", "form", parse.words[word]),
    element("table", "", element("thead", "", header), ...analyses));
  byId("word").hidden = false;
}

// The list.

function markFound(section, { words, tokens }, wanted) {
  const isWanted = text => keys(text ?? "").some(each => wanted.includes(each));
  const found = new Set(tokens
    .filter(token => [words[token.word], token.form, token.lemma].some(isWanted))
    .map(token => token.word));
  for (const button of section.querySelectorAll("button")) {
    button.classList.toggle("found", found.has(Number(button.dataset.word)));
  }
}

/** In a long sentence, bring the word that was searched for, or the most doubtful, into view. */
function scrollToReason(section, { tokens }, isByConfidence) {
  const doubtful = tokens.reduce((a, b) => ((b.confidence ?? 100) < (a.confidence ?? 100) ? b : a));
  for (const picture of section.querySelectorAll("details[open] .picture")) {
    const reason = picture.querySelector(".found")
      ?? (isByConfidence && picture.querySelector(`[data-word="${doubtful.word}"]`));
    const middle = each => each.getBoundingClientRect().x + each.offsetWidth / 2;
    if (reason) picture.scrollLeft += middle(reason) - middle(picture);
  }
}

addEventListener("DOMContentLoaded", () => {
  const sentences = [...document.querySelectorAll("section.parse")].map(section =>
    ({ section, confidence: Number(section.dataset.confidence) }));
  let first = 0, latest = 0;

  async function show(start) {
    const wanted = keys(byId("filter").value), turn = ++latest;
    const chosen = sentences.filter(each => wanted.every(term =>
      (each.terms ??= new Set(keys(each.section.dataset.terms))).has(term)));
    const isByConfidence = byId("order").value === "confidence";
    if (isByConfidence) chosen.sort((a, b) => a.confidence - b.confidence);
    const page = chosen.slice(start, start + PAGE);
    first = start;
    byId("previous").disabled = !start;
    byId("next").disabled = start + PAGE >= chosen.length;
    byId("shown").ariaBusy = "true";
    const parses = await Promise.all(page.map(each => (each.parse ??= draw(each.section))));
    if (turn !== latest) return;
    page.forEach((each, index) => markFound(each.section, parses[index], wanted));
    closeWord();
    byId("shown").replaceChildren(...page.map(each => each.section));
    page.forEach((each, index) => scrollToReason(each.section, parses[index], isByConfidence));
    byId("count").value = page.length
      ? `Sentences ${start + 1} to ${start + page.length} of ${chosen.length}`
      : "No sentence matches";
    byId("shown").ariaBusy = "false";
    scrollTo(0, 0);
  }

  byId("controls").addEventListener("input", () => show(0));
  byId("controls").addEventListener("submit", event => event.preventDefault());
  byId("previous").addEventListener("click", () => show(first - PAGE));
  byId("next").addEventListener("click", () => show(first + PAGE));
  addEventListener("keydown", event => event.key === "Escape" && closeWord());
  show(0);
});
