// jobs.js - a page of jobs. The heads do the filtering, so the browser never has more than one.

import {get, live} from './api.js';
import {card, field, fill, filters, h, heading, link, select, table} from './dom.js';
import {count, duration, jobState, size} from './format.js';

const PAGE = 50;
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
async function search(parameters, signal, show) {
  const history = /F/.test(parameters.states ?? '');
  const found = [];

  for (let {cursor = ''} = parameters; !signal.aborted;) {
    const part = await get('jobs', {...parameters, history, cursor, limit: PAGE - found.length});

    found.push(...part.jobs.map(({name, attributes}) => ({name, ...attributes})));
    cursor = part.cursor;
    if (!cursor || found.length === PAGE)
      return show(found, cursor, true);
    show(found, cursor, false);
  }
}

function pager(parameters, next) {
  const to = (cursor, text) =>
    h('a.button', {href: `#/jobs?${new URLSearchParams({...parameters, cursor})}`}, text);

  return h('.row', parameters.cursor && to('', 'First page'), next && to(next, 'Next page'));
}

function openJob(event) {
  event.preventDefault();
  location.hash = `/jobs/${encodeURIComponent(event.target.elements.id.value.trim())}`;
}

export async function jobs({parameters, signal}) {
  const {queues} = await get('queues');
  const results = h('.stack', h('p.quiet', 'Searching…'));
  let isComplete = false, isWorthRepeating = true;

  const show = (found, cursor, isLast) => {
    isWorthRepeating &&= isLast; // a search of a million is not run over and over
    if (isLast || !isComplete)
      fill(results, table(COLUMNS, found, isLast ? 'No job matches.' : ''),
        isLast ? pager(parameters, cursor) : h('p.quiet', `Searching, at job ${count(Number(cursor))}…`));
    isComplete ||= isLast;
  };

  live(signal, 3000, async () => isWorthRepeating && search(parameters, signal, show))
    .catch((error) => fill(results, h('p', {role: 'alert'}, error.message)));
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
    card(null, results),
  ];
}
