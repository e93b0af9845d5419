// overview.js - the heads, what is in use and what waits, and what has happened lately.

import {get, live, session} from './api.js';
import {badge, card, facts, fill, h, heading, meter, table} from './dom.js';
import {count, inLocalTime, moment, stateCounts} from './format.js';

const ROLE_TONES = {leader: 'good', follower: 'plain', witness: 'plain', unreachable: 'bad'};

function verdict(status) {
  if (!status)
    return 'The heads cannot be seen from here.';
  if (!status.leader)
    return 'No head leads. Running jobs go on, and commands wait.';
  return `Term ${status.term}. ` + (status.can_lose > 0
    ? `The cluster can lose ${status.can_lose} more head${status.can_lose > 1 ? 's' : ''}.`
    : 'The cluster cannot lose another head.');
}

const headCard = (head) => h(`section.card.head${head.role === 'leader' ? '.leader' : ''}`,
  h('.row.apart', h('strong', head.name), badge(ROLE_TONES[head.role] ?? 'warn', head.role)),
  h('p.quiet', head.address),
  head.applied_index !== undefined &&
    facts([['Lag', `${count(head.lag)} entries`], ['Applied', count(head.applied_index)]]),
  head.trouble && h('p', head.trouble));

const tile = (title, href, figure, ...below) =>
  card(null, h('a', {href}, title), h('.figure', figure), h('.quiet', below));

// The survey comes apart from the other figures, and knows the nodes' states only from a leader.
function nodeTile(status) {
  const sum = (pattern) => count(Object.entries(status.nodes)
    .reduce((total, [state, n]) => total + (pattern.test(state) ? n : 0), 0));
  const [figure, below] = status?.leader
    ? [sum(/^(free|job)/), `${sum(/^down/)} down, ${sum(/offline/)} offline`] : ['?', 'not known'];

  return tile('Nodes in service', '#/nodes', figure, below);
}

function tiles(server) {
  const jobs = stateCounts(server.state_count);
  const share = server.assigned_ncpus / server.total_ncpus || 0;

  return [
    tile('CPUs in use', '#/schedule', `${Math.round(100 * share)}%`, meter(share),
      `${count(server.assigned_ncpus)} of ${count(server.total_ncpus)}`),
    tile('Running', '#/jobs?states=RSEB', count(jobs.Running + jobs.Exiting),
      server.scheduling ? 'jobs' : badge('warn', 'scheduling is off')),
    tile('Queued', '#/jobs?states=Q', count(jobs.Queued),
      `${count(jobs.Held)} held, ${count(jobs.Waiting)} waiting`),
    nodeTile(session.status),
  ];
}

const counted = (state) => [state, (queue) => count(stateCounts(queue.text.state_count)[state]), 'number'];

const QUEUE_COLUMNS = [
  ['Queue', ({name}) => h('a', {href: `#/jobs?queue=${encodeURIComponent(name)}`}, name)],
  ['State', ({attributes: {enabled, started}}) =>
    enabled && started ? badge('good', 'open') : badge('warn', enabled ? 'stopped' : 'closed')],
  counted('Running'), counted('Queued'), counted('Held'),
];

const EVENT_COLUMNS = [['Time', (event) => moment(event.time)], ['Event', (event) => inLocalTime(event.text), 'prose']];

/** It needs no leader. */
export function headsView(signal) {
  const [summary, heads] = [h('p.quiet'), h('.tiles')];
  const draw = () => {
    fill(summary, verdict(session.status));
    fill(heads, session.status?.heads.map(headCard));
  };

  addEventListener('pulse', draw, {signal});
  draw();
  return [summary, heads];
}

export async function overview({signal}) {
  const [figures, queues, events] = ['.tiles', '', ''].map((s) => h(s));
  let server;

  await live(signal, 2000, async () => {
    const [shown, listed, recent] = await Promise.all([get('server'), get('queues'), get('events', {last: 10})]);

    server = shown.attributes;
    fill(figures, tiles(server));
    fill(queues, table(QUEUE_COLUMNS, listed.queues, 'There is no queue.'));
    fill(events, table(EVENT_COLUMNS, recent.events.reverse(), 'Nothing has happened yet.'));
  });
  addEventListener('pulse', () => fill(figures, tiles(server)), {signal});
  return [heading('Overview'), headsView(signal), figures,
    h('.columns', card('Queues', queues), card('Recent events', events))];
}
