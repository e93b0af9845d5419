// jobs.js - a page of jobs, the newest first. The heads do the filtering, so the browser never has
// more than one page.

import {get, live} from './api.js';
import {card, field, fill, filters, h, heading, link, select, table} from './dom.js';
import {count, duration, jobState, size} from './format.js';
import {buttonsForMany} from './job_actions.js';

const PAGE = 50;
const NEWEST = '<'; // a cursor that begins so goes backwards
const STATES = [['', 'Unfinished'], ['RSEB', 'Running'], ['Q', 'Queued'], ['HW', 'Held or waiting'],
  ['FX', 'Finished'], ['QHWRSEBFX', 'All']];

const COLUMNS = [
  ['Job', (job) => link('jobs', job.name)],
  ['Name', (job) => job.Job_Name],
  ['State', jobState],
  ['User', (job) => job.euser],
  ['Queue', (job) => job.queue],
  ['CPUs', (job) => count(job['Resource_List.ncpus']), 'number'],
  ['Memory', (job) => size(job['Resource_List.mem']), 'number'],
  ['Elapsed', (job) => duration(job['resources_used.walltime']), 'number'],
  ['Limit', (job) => duration(job['Resource_List.walltime']), 'number'],
];

/** A search of a long line comes in parts. `show` hears of each. */
async function search(query, signal, show) {
  const found = [];

  for (let {cursor} = query; !signal.aborted;) {
    const part = await get('jobs', {...query, cursor, limit: PAGE - found.length});

    found.push(...part.jobs.map(({name, attributes}) => ({name, ...attributes})));
    cursor = part.cursor;
    if (!cursor || found.length === PAGE)
      return show(found, cursor, true);
    show(found, cursor, false);
  }
}

function pager(parameters, shown, next) {
  const {cursor = NEWEST} = parameters;
  const goesBack = cursor.startsWith(NEWEST);
  const [first, last] = [shown.at(0), shown.at(-1)].map((job) => job && parseInt(job.name, 10));
  const to = (text, place) => h('a.button',
    {'data-key': text, href: `#/jobs?${new URLSearchParams({...parameters, cursor: place})}`}, text);

  return h('.row', cursor !== NEWEST && to('Newest', NEWEST),
    first && (goesBack ? cursor !== NEWEST : next) && to('Newer', first),
    last && (!goesBack || next) && to('Older', NEWEST + last));
}

function checkColumn(shown, chosen, redraw) {
  const box = (label, jobs) => h('input', {
    type: 'checkbox', 'aria-label': label, checked: jobs.every(({name}) => chosen.has(name)),
    onchange: ({target}) => {
      jobs.forEach(({name}) => target.checked ? chosen.add(name) : chosen.delete(name));
      redraw();
    },
  });

  return [box('Select all on this page', shown), (job) => box(`Select ${job.name}`, [job])];
}

function openJob(event) {
  event.preventDefault();
  location.hash = `/jobs/${encodeURIComponent(event.target.elements.id.value.trim())}`;
}

function results(parameters, signal) {
  const query = {cursor: NEWEST, ...parameters, history: /F/.test(parameters.states ?? '')};
  const [total, actions, list] = [h('span.quiet'), h('.row'), h('.stack', h('p.quiet', 'Searching…'))];
  const chosen = new Set();
  let isComplete = false, isQuick = true, countsQuickly = true;

  const draw = (shown, footer, ifEmpty) => {
    const names = shown.map(({name}) => name).filter((name) => chosen.has(name));

    fill(actions, names.length > 0 && `${names.length} selected`, buttonsForMany(names, refresh));
    fill(list, table([checkColumn(shown, chosen, () => draw(shown, footer)), ...COLUMNS], shown, ifEmpty), footer());
  };
  const show = (found, cursor, isLast) => {
    const shown = query.cursor.startsWith(NEWEST) ? found : [...found].reverse();

    isQuick &&= isLast;
    if (isLast)
      draw(shown, () => pager(parameters, shown, cursor), 'No job matches.');
    else if (!isComplete)
      draw(shown, () => h('p.quiet', `Searching, at job ${cursor.replace(NEWEST, '')}…`), '');
    isComplete ||= isLast;
  };
  const refresh = async () => {
    await search(query, signal, show);
    if (!countsQuickly)
      return;

    const counted = await get('totals/jobs', {...query, cursor: ''});

    countsQuickly = counted.count < 5000 && !counted.cursor;
    fill(total, `${counted.cursor ? 'At least ' : ''}${count(counted.count)} job${counted.count === 1 ? '' : 's'}`);
  };

  // A search of a million is not run over and over.
  live(signal, 3000, async () => isQuick && refresh())
    .catch((error) => fill(list, h('p', {role: 'alert'}, error.message)));
  return card(null, h('.stack', h('.row.apart', total, actions), list));
}

export async function jobs({parameters, signal}) {
  const {queues} = await get('queues');

  return [
    heading('Jobs',
      h('form', {onsubmit: openJob},
        h('input', {name: 'id', placeholder: 'Go to job id', 'aria-label': 'Go to job id', size: 12, required: true})),
      h('a.button.primary', {href: '#/submit'}, 'Submit a job')),
    filters('jobs',
      field('Name has', h('input', {type: 'search', name: 'search', value: parameters.search})),
      field('User', h('input', {name: 'owner', size: 10, value: parameters.owner})),
      field('Queue', select({name: 'queue'}, [['', 'Any'], ...queues.map(({name}) => name)], parameters.queue)),
      field('State', select({name: 'states'}, STATES, parameters.states)),
      h('button', 'Search')),
    results(parameters, signal),
  ];
}
