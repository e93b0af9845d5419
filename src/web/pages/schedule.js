// schedule.js - nodes over time. A job is as high as its CPUs, and as long as its walltime.

import {get, live, path} from './api.js';
import {card, field, fill, filters, h, heading, legend, link, percent, select} from './dom.js';
import {clock, day, moment} from './format.js';
import {settingsLink} from './settings.js';

const HOUR_MS = 3600e3;
const SPANS = [['', 'To fit'], ['1', '1 hour'], ['6', '6 hours'], ['24', '1 day'], ['168', '1 week']];
const TONES = {running: 'accent', backfilled: 'good', reserved: 'warn'};
const KEYS = [['accent', 'running'], ['good', 'backfilled'], ['warn', 'planned for a waiting job']];
const CLOSURES = [['odd', 'reservation'], ['bad', 'maintenance']];
const TICKS_MS = [1 / 12, 1 / 4, 1 / 2, 1, 3, 6, 12, 24, 48, 168].map((hours) => hours * HOUR_MS);

/** A job with no start waits for jobs that have no end, and is drawn at the edge. */
function spanOf(job, {from, until}) {
  const start = job.start ?? until - (until - from) / 12;

  return {...job, left: start, right: job.end ?? Infinity};
}

/** Gives each job the first CPUs that are free for all its time, the reserved and the longest first. */
function stack(jobs) {
  const placed = [];
  const order = (a, b) => (b.kind === 'reserved') - (a.kind === 'reserved') || (b.right - a.right || 0);

  for (const job of jobs.sort(order)) {
    const beside = placed.filter((other) => other.left < job.right && job.left < other.right);

    job.top = 0;
    for (const other of beside.sort((a, b) => a.top - b.top))
      if (other.top < job.top + job.ncpus)
        job.top = Math.max(job.top, other.top + other.ncpus);
    placed.push(job);
  }
  return placed;
}

/** A node whose maintenance has not begun gets a mark at the present, and no band. */
function band({name, kind, start, end = Infinity, repeats}, period) {
  const isReservation = kind === 'reservation';
  const left = period.place(start ?? period.now);
  const text = isReservation ? `Reservation ${name}` : `Maintenance ${name}: ${kind}`;

  return left < 1 && h(`a.closure.${CLOSURES[isReservation ? 0 : 1][0]}`, {
    href: settingsLink(isReservation ? 'reservations' : 'maintenances', name),
    title: text + (start ? `, from ${moment(start)}` : '') + (end < Infinity ? ` to ${moment(end)}` : '') +
      (repeats ? `, and again ${repeats}` : ''),
    style: {left: percent(left), width: kind === 'waiting' ? 'auto' : percent(period.place(end) - left)},
  }, text);
}

function lane(node, period) {
  const jobs = stack(node.jobs.map((job) => spanOf(job, period)));
  const cpus = Math.max(node.ncpus, ...jobs.map((job) => job.top + job.ncpus));
  const bar = (job) => h(`a.${TONES[job.kind]}.${job.kind}`, {
    href: path`#/jobs/${job.name}`,
    title: `${job.name} ${job.Job_Name} of ${job.euser}: ${job.kind}, ${job.ncpus} CPUs, ` +
      `${job.start ? `from ${moment(job.start)}` : 'when others end'}${job.end ? ` to ${moment(job.end)}` : ''}`,
    style: {
      left: percent(period.place(job.left)), width: percent(period.place(job.right) - period.place(job.left)),
      top: percent(job.top / cpus), height: percent(job.ncpus / cpus),
    },
  }, job.ncpus / cpus >= 1 / 4 && `${job.name.split('.')[0]} ${job.Job_Name}`);

  return [link('nodes', node.name), h('.lane', {style: {'--height': '4.6rem'}},
    node.closures.map((closure) => band(closure, period)), jobs.filter((job) => job.left < period.until).map(bar),
    h('.now', {style: {left: percent(period.place(period.now))}}))];
}

function periodOf(nodes, hours) {
  const now = Date.now();
  const last = Math.max(now + HOUR_MS / 4, ...nodes.flatMap((node) => [
    ...node.jobs, ...node.closures.filter(({start}) => start < now + 168 * HOUR_MS).map(({start}) => ({end: start + (start - now) / 4})),
  ].map((each) => each.end ?? each.start ?? 0)));
  const ahead = hours ? hours * HOUR_MS : 1.05 * (last - now);
  const from = now - ahead / 10, until = now + ahead;

  return {now, from, until, place: (ms) => Math.min(Math.max((ms - from) / (until - from), 0), 1)};
}

function axis({from, until, place}) {
  const step = TICKS_MS.find((ms) => (until - from) / ms <= 8) ?? (until - from) / 8;
  const ticks = [];

  for (let ms = new Date(from).setHours(0, 0, 0, 0); ms < until; ms += step)
    if (ms >= from)
      ticks.push(h('span', {style: {left: percent(place(ms))}}, step >= 24 * HOUR_MS ? day(ms) : clock(ms)));
  return [h('span'), h('.axis', ticks)];
}

export async function schedule({parameters: {cursor = '', hours = ''}, signal}) {
  const view = h('.stack');

  await live(signal, 3000, async () => {
    const {nodes, cursor: next} = await get('schedule', {cursor});
    const period = periodOf(nodes, Number(hours));

    fill(view, legend([...KEYS, ...CLOSURES]),
      nodes.length ? h('.scroll', h('.timeline', axis(period), nodes.map((node) => lane(node, period))))
        : h('p.quiet', 'There is no node.'),
      h('.row', cursor && h('a.button', {href: path`#/schedule?hours=${hours}`}, 'First nodes'),
        next && h('a.button', {href: path`#/schedule?cursor=${next}&hours=${hours}`}, 'Next nodes')));
  });
  return [heading('Schedule'),
    filters('schedule', field('From node', h('input', {name: 'cursor', value: cursor, size: 12})),
      field('Ahead', select({name: 'hours'}, SPANS, hours)), h('button', 'Show')),
    card(null, view)];
}
