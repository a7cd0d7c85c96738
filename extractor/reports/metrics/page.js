"use strict";
// Transcript text reaches the page only as text nodes.
const PAGE = 25;
const byId = (id) => document.getElementById(id);
const facts = JSON.parse(byId("data").textContent);
const views = {
  all: () => facts,
  cited: () => facts.filter((fact) => fact.cited).sort((a, b) => b.cited - a.cited),
  unused: () => facts.filter((fact) => !fact.cited && fact.status === "active").reverse(),
  flagged: () => facts.filter((fact) => fact.flagged),
};
let found = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function searchable(fact) {
  const { id, subject, predicate, object, because, scope, status, source, date, quotes } = fact;
  return (fact.text ??= fold([id, subject, predicate, object, because, scope, status, source, date, ...quotes.flat()].join(" ")));
}

function explanation(fact) {
  const about = [fact.id, fact.kind, `scope ${fact.scope}`, fact.source, `surfaced ${fact.surfaced}×`];
  const quotes = fact.quotes.map(([source, role, quote]) =>
    element("blockquote", "", element("p", "muted", `${role}, ${source}`), element("bdi", "", quote)));
  return element("div", "explanation",
    fact.because && element("p", "", "Because: ", element("bdi", "", fact.because)),
    ...(quotes.length ? quotes : [element("p", "", "No quotes are kept for this fact.")]),
    element("p", "muted", about.filter(Boolean).join(" · ")));
}

function row(fact) {
  const statement = element("bdi", "", element("b", "", fact.subject), ` ${fact.predicate} ${fact.object}`);
  const notes = element("span", "notes muted",
    fact.flagged && element("span", "tag bad", "flagged"),
    fact.status !== "active" && element("span", "tag", fact.status),
    fact.cited && element("span", "tag good", `cited ${fact.cited}×`),
    `${fact.confidence.toFixed(2)} · ${fact.date}`);
  return element("li", "", element("details", "", element("summary", "", statement, notes), explanation(fact)));
}

function showMore() {
  const list = byId("facts");
  list.append(...found.slice(list.children.length, list.children.length + PAGE).map(row));
  byId("more").hidden = list.children.length >= found.length;
  byId("count").textContent = found.length
    ? `Showing ${list.children.length.toLocaleString("en")} of ${found.length.toLocaleString("en")}`
    : "No fact matches.";
}

function search() {
  const words = fold(byId("search").value).split(/\s+/).filter(Boolean);
  found = views[byId("view").value]().filter((fact) => words.every((word) => searchable(fact).includes(word)));
  byId("facts").replaceChildren();
  showMore();
}

byId("search").addEventListener("input", search);
byId("view").addEventListener("change", search);
byId("more").addEventListener("click", showMore);
search();
