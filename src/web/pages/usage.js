// usage.js - the core-hours of the jobs that have ended, over time and by whose they were.

import {get} from './api.js';
import {card, field, filters, h, heading, legend, meter, percent, select, table} from './dom.js';
import {clock, count, day} from './format.js';

const HOUR_MS = 3600e3;
const TONES = ['accent', 'good', 'warn', 'odd', 'other']; // for the largest; the rest share one
const PERIODS = {
  day: {text: 'A day', hours: 1, bars: 24, label: clock},
  week: {text: 'A week', hours: 6, bars: 28, label: day},
  month: {text: '30 days', hours: 24, bars: 30, label: day},
  year: {text: 'A year', hours: 168, bars: 52, label: day},
};

const total = (sums, key) => sums.reduce((sum, each) => sum + each[key], 0);
const coreHours = (sums) => total(sums, 'core_ms') / HOUR_MS;
const amount = (hours) => hours < 10 ? String(Number(hours.toPrecision(2))) : count(Math.round(hours));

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

export async function usage({parameters: {by = 'user', period = 'week'}}) {
  const {hours, bars, label} = PERIODS[period] ?? PERIODS.week;
  const end = (Math.floor(Date.now() / HOUR_MS) + 1) * HOUR_MS;
  const starts = Array.from({length: bars}, (_, i) => end - (bars - i) * hours * HOUR_MS);
  const sums = (await get('usage', {by, hours, from: starts[0]})).usage;
  const ranked = parties(sums), all = coreHours(sums);
  const columns = [
    [by[0].toUpperCase() + by.slice(1), (party) => party.name],
    ['Share', (party) => meter(party.hours / all), 'prose'],
    ['Core-hours', (party) => amount(party.hours), 'number'],
    ['Charged', (party) => amount(total(party.sums, 'charged_core_seconds') / 3600), 'number'],
    ['Jobs', (party) => count(total(party.sums, 'jobs')), 'number'],
    ['CPU efficiency', ({sums: own}) => `${Math.round(100 * total(own, 'cput_ms') / total(own, 'core_ms') || 0)}%`, 'number'],
  ];

  return [heading('Usage'),
    filters('usage', field('By', select({name: 'by'}, ['user', 'group', 'account', 'queue'], by)),
      field('Over', select({name: 'period'}, Object.entries(PERIODS).map(([key, {text}]) => [key, text]), period))),
    ranked.length > 0 && card('By when the jobs ended', chart(ranked, starts, label)),
    card(null, table(columns, ranked, 'No job has ended in this period.'))];
}
