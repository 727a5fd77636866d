// One chart, as a reviewer reads it.

import { el } from './dom.js';
import { eventsCard } from './events.js';
import { capital, number, time } from './format.js';
import { notesCard } from './notes.js';
import { card, facts, table } from './parts.js';
import { scoreCard } from './reasons.js';
import { howChosen, verdictBadge } from './words.js';

/**
 * Gives whole years at the as-of date, as the features do, if the birth date is a whole day.
 * @param {any} patient
 * @param {string} asOf
 */
function age(patient, asOf) {
  const born = patient.birth_date.slice(0, 10);
  if (!born) return patient.age != null && `${number(patient.age)} years`;
  if (born.length < 10 || born > asOf) return `Born ${born}`;
  const years = parseInt(asOf, 10) - parseInt(born, 10) - Number(asOf.slice(5) < born.slice(5));
  return `${years} years (born ${born})`;
}

/**
 * @param {any} patient
 * @param {string} asOf
 */
const demographics = (patient, asOf) => [
  capital(patient.sex), age(patient, asOf), patient.language && `Language: ${patient.language}`,
  patient.death_date ? `Died ${patient.death_date}` : patient.deceased && 'Has died',
];

/** @param {any} row */
function rowCard(row) {
  const values = [...Object.entries(row.features).map(([name, value]) => [name, number(value)]), ...Object.entries(row.categories)];
  values.sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }));
  return card('Values', el('div', { class: 'values' }, table('Values', [
    { head: 'Column', cell: ([name]) => el('bdi', null, name) },
    { head: 'Value', numeric: true, cell: ([, value]) => el('bdi', null, value || '–') },
  ], values)));
}

/** @param {any[]} history */
const historyCard = (history) => card('Labels', el('ol', { id: 'history', class: 'stack bare' }, history.toReversed().map((label, i) => el('li', null,
  el('div', { class: 'row spread' }, verdictBadge(label), el('span', { class: 'muted small' }, i > 0 && 'Replaced · ', time(label.time))),
  el('p', { class: 'muted small' }, el('bdi', null, label.reviewer), label.as_of && `, as of ${label.as_of}`),
  el('p', { class: 'prose' }, label.reason)))));

/** Whether the criteria are unfolded, which lasts from chart to chart. */
let criteriaOpen = true;

/** @param {string} description */
const criteriaCard = (description) => el('details', {
  class: 'card criteria', open: criteriaOpen, ontoggle: (/** @type {ToggleEvent} */ event) => (criteriaOpen = event.newState === 'open'),
}, el('summary', null, el('h2', null, 'Criteria')), el('p', { class: 'prose', tabindex: 0 }, description));

/**
 * @param {import('./study.js').Desk} desk
 * @param {{chart: any, detail: any, locked?: string}} opened
 * @param {{release: () => unknown, erase: () => unknown}} commands
 */
export function chartView(desk, { chart, detail, locked }, { release, erase }) {
  const { patient, row, prediction, history } = detail;
  const evidence = prediction?.evidence ?? [];
  const events = patient && eventsCard(patient.events, evidence, chart.as_of);
  const notes = patient && notesCard(patient.notes, evidence, chart.as_of);
  const attributes = Object.entries(patient?.attributes ?? {});
  const description = desk.study.settings?.description;
  const about = [...(patient ? demographics(patient, chart.as_of) : []), patient && `As of ${chart.as_of}`, chart.reviewer && howChosen(chart)];
  const record = el('div', { class: 'pane stack', tabindex: 0, role: 'region', 'aria-labelledby': 'patient about' },
    events?.element, notes?.element, row && rowCard(row));

  /** @param {any} behind */
  const reveal = (behind) => (behind.passages.length ? notes?.seek(behind.feature) : events?.seek(behind.feature));
  const element = el('article', { class: 'chart' },
    el('header', { class: 'row unbroken' },
      el('h2', { id: 'patient', class: 'id' }, el('bdi', null, chart.patient_id)),
      el('p', { id: 'about', class: 'muted grow' }, about.filter(Boolean).map((part, i) => [i > 0 && ' · ', el('bdi', null, part)])),
      !locked && !chart.label && el('button', { id: 'release', class: 'quiet', onclick: () => release() }, 'Give back'),
      desk.coordinator && el('button', { id: 'erase', class: 'quiet', onclick: () => erase() }, 'Erase patient…')),
    el('aside', { class: 'pane stack', tabindex: 0, 'aria-label': 'Criteria, score and labels' },
      history.length > 0 && historyCard(history),
      description && criteriaCard(description),
      scoreCard(chart, detail, reveal),
      attributes.length > 0 && card('Other facts', facts(attributes.sort()))),
    record);
  return { element, events, notes, focus: () => record.focus({ preventScroll: true }) };
}
