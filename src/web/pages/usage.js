// usage.js - the core-hours of the jobs that have ended, over time and by whose they were.

import {get} from './api.js';
import {card, download, field, filters, h, heading, legend, meter, percent, select, table} from './dom.js';
import {clock, count, day, hours as exactly, localInput} from './format.js';

const HOUR_MS = 3600e3;
const TONES = ['accent', 'good', 'warn', 'odd', 'other']; // for the largest; the rest share one
const STEPS_H = [1, 6, 24, 168, 672]; // of the chart's bars
const MOST_BARS = 60;

const total = (sums, key) => sums.reduce((sum, each) => sum + each[key], 0);
const coreHours = (sums) => total(sums, 'core_ms') / HOUR_MS;
const amount = (hours) => hours.toLocaleString('en', hours < 10 ? {maximumSignificantDigits: 2} : {maximumFractionDigits: 0});

function parties(sums) {
  const byName = new Map();

  for (const sum of sums)
    (byName.get(sum.name) ?? byName.set(sum.name, []).get(sum.name)).push(sum);
  return [...byName].map(([name, own]) => ({name: name || '(none)', sums: own, hours: coreHours(own)}))
    .sort((a, b) => b.hours - a.hours);
}

function chart(ranked, starts, label) {
  const rest = ranked.slice(TONES.length).flatMap((party) => party.sums);
  const series = TONES.slice(0, ranked.length).map((tone, i) => ({...ranked[i], tone}))
    .concat(rest.length ? {name: 'others', sums: rest, tone: 'plain'} : []);
  const bars = starts.map((start) => series.map(({sums}) => coreHours(sums.filter((sum) => sum.start === start))));
  const most = Math.max(...bars.map((bar) => bar.reduce((a, b) => a + b)));

  return [
    h('.row.apart', h('span.quiet', `${amount(most)} core-hours`), legend(series.map(({tone, name}) => [tone, name]))),
    h('.bars', {role: 'img', 'aria-label': 'Core-hours over time; the table has the sums'},
      bars.map((bar, at) => h('div', bar.map((hours, i) => h(`i.${series[i].tone}`, {
        title: `${label(starts[at])}, ${series[i].name}: ${amount(hours)} core-hours`,
        style: {height: percent(hours / most || 0)},
      }))))),
    h('.row.apart.quiet', [0, starts.length >> 1, -1].map((at) => h('span', label(starts.at(at))))),
  ];
}

/** From the start of one day to the end of another, in the browser's zone. */
function periodOf(first, last) {
  const from = new Date(`${first}T00:00`).getTime();
  const until = new Date(`${last}T00:00`).setHours(24);
  const span = (until - from) / HOUR_MS;

  if (!(span > 0 && from >= 0))
    throw new Error('The period must begin after 1970, and before it ends.');
  return {from, until, hours: STEPS_H.find((step) => span / step <= MOST_BARS) ?? Math.ceil(span / MOST_BARS)};
}

// A spreadsheet would run a name that begins like a formula.
const quoted = (text) => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;

const csvOf = (by, ranked) => [`${by},jobs,core_seconds,charged_core_seconds,cpu_seconds`,
  ...ranked.map(({name, sums}) => [quoted(name), total(sums, 'jobs'), total(sums, 'core_ms') / 1000,
    total(sums, 'charged_core_seconds'), total(sums, 'cput_ms') / 1000].join())].map((line) => `${line}\r\n`);

export async function usage({parameters}) {
  const daysAgo = (days) => localInput(Date.now() - days * 24 * HOUR_MS).slice(0, 10);
  const {by = 'user', first = daysAgo(6), last = daysAgo(0)} = parameters;
  const period = periodOf(first, last), step = period.hours * HOUR_MS;
  const starts = Array.from({length: Math.ceil((period.until - period.from) / step)}, (_, i) => period.from + i * step);
  const sums = (await get('usage', {by, ...period})).usage;
  const ranked = parties(sums), all = coreHours(sums);
  const columns = [
    [by[0].toUpperCase() + by.slice(1), (party) => party.name ?? h('strong', 'Total')],
    ['Share', (party) => party.name && meter(party.hours / all), 'prose'],
    ['Core-hours', (party) => exactly(total(party.sums, 'core_ms') / 1000), 'number'],
    ['Charged', (party) => exactly(total(party.sums, 'charged_core_seconds')), 'number'],
    ['Jobs', (party) => count(total(party.sums, 'jobs')), 'number'],
    ['CPU efficiency', ({sums: own}) => `${Math.round(100 * total(own, 'cput_ms') / total(own, 'core_ms') || 0)}%`, 'number'],
  ];
  const onclick = () => download(`usage-by-${by}-${first}-${last}.csv`, csvOf(by, ranked));

  return [heading('Usage', h('button', {onclick}, 'Download as CSV')),
    filters('usage', field('By', select({name: 'by'}, ['user', 'group', 'account', 'queue'], by)),
      field('First day', h('input', {type: 'date', name: 'first', value: first})),
      field('Last day', h('input', {type: 'date', name: 'last', value: last})), h('button', 'Show')),
    ranked.length > 0 && card('By when the jobs ended', chart(ranked, starts, period.hours === 1 ? clock : day)),
    card(null, table(columns, ranked.length > 0 ? [...ranked, {sums}] : [], 'No job has ended in this period.'))];
}
