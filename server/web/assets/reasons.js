// A chart's score, and what it rests on.

import { el } from './dom.js';
import { count, counted, number, score, sentence } from './format.js';
import { notice, table } from './parts.js';
import { decisionBadge } from './words.js';

const mostReasons = 8;

/**
 * Tells how many records count towards a feature, which a negated mention does not.
 * @param {any} evidence
 */
function records({ events, passages, omitted }) {
  const passed = passages.filter((/** @type {any} */ p) => !p.counted).length;
  const listed = events.length + passages.length - passed;
  // Those that count are listed first.
  if (passed) return `${count(listed)}, and ${count(passed + omitted)} not counted`;
  return omitted && passages[0]?.assertion ? `${count(listed)} or more` : count(listed + omitted);
}

/**
 * @param {any} chart
 * @param {any} detail
 * @param {(evidence: any) => void} reveal Shows the records behind a feature.
 */
export function scoreCard(chart, { prediction, counts = {} }, reveal) {
  const { explanations = [], warnings = [], evidence = [], error, gate, decided_by: decidedBy } = prediction ?? {};
  const value = prediction?.score ?? chart.score;
  const byFeature = new Map(evidence.map((/** @type {any} */ e) => [e.feature, e]));
  // A feature with windows has a column for each, but one list of evidence.
  const evidenceOf = (/** @type {any} */ of) => byFeature.get(of.feature) ?? byFeature.get(of.feature.replace(/_(all|\d+[dwmy])$/, ''));

  /** @param {any} of */
  function feature(of) {
    const behind = evidenceOf(of);
    const name = el('bdi', null, of.feature);
    return behind ? el('button', { class: 'link', title: 'Show the records behind it', onclick: () => reveal(behind) }, name) : name;
  }

  /** @param {any} of */
  function valueOf(of) {
    if (counts[of.feature] > 0) return counted(counts[of.feature], 'record');
    return of.value == null ? 'missing' : number(of.value);
  }

  /** @type {any[]} */
  const reasons = (explanations[0]?.contributions ?? []).filter((/** @type {any} */ c) => Math.abs(c.contribution) > 0);
  reasons.sort((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
  // What speaks against the rest may be small, and is what a reviewer most needs to check.
  const strongest = [1, -1].flatMap((sign) => reasons.filter((c) => sign * c.contribution > 0).slice(0, 2));
  const listed = new Set([...new Set([...strongest, ...reasons])].slice(0, mostReasons));
  const largest = Math.abs(reasons[0]?.contribution);

  /** @param {any} reason */
  const effect = ({ contribution }) => el('span', { class: `effect ${contribution > 0 ? 'raises' : 'lowers'}` },
    contribution > 0 ? '+' : '−', Math.abs(contribution).toFixed(2),
    el('span', { class: 'bar' }, el('span', { style: { width: `${100 * Math.abs(contribution) / largest}%` } })));

  return el('section', { class: 'card reasons' },
    el('div', { class: 'row spread' },
      el('h2', null, value == null ? 'No score' : ['Score ', el('strong', { id: 'score' }, score(value))]), decisionBadge(chart.decision)),
    value == null && !prediction?.model && !error && !warnings.length
      && el('p', { class: 'muted' }, 'Charts come in random order until there are enough labels to learn from.'),
    error && notice('warn', sentence(error.message)),
    gate && gate === decidedBy && el('p', null, 'The rule ', el('code', null, gate), ' decided.'),
    warnings.map((/** @type {any} */ warning) => notice('warn', sentence(warning.message))),
    reasons.length > 0 && table('The largest reasons for the score', [
      { head: 'Reason', cell: feature },
      { head: 'Value', numeric: true, cell: valueOf },
      { head: 'Effect', cell: effect },
    ], reasons.filter((c) => listed.has(c))),
    reasons.length > 0 && el('p', { class: 'muted small' }, '+ raises the score, and − lowers it.'),
    !reasons.length && evidence.length > 0 && table('What the record has', [
      { head: 'Feature', cell: feature },
      { head: 'Records', numeric: true, cell: records },
    ], evidence));
}
