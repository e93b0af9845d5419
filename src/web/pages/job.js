// job.js - one job: why it waits or runs where it does, what it has used, and its parts.

import {get, live, path} from './api.js';
import {badge, card, facts, fill, h, link, meter, table} from './dom.js';
import {count, duration, inLocalTime, jobState, moment, shownValues, size} from './format.js';
import {buttonsForOne} from './job_actions.js';
import {output} from './output.js';

function endOf({end, exit_code: code, signal, deleted}) {
  if (deleted)
    return badge('plain', 'deleted');
  if (end !== 'exited')
    return badge(end === 'running' ? 'accent' : 'warn', end.replaceAll('_', ' '));
  return code || signal ? badge('bad', signal ? `signal ${signal}` : `failed (${code})`) : badge('good', 'finished');
}

const RUN_COLUMNS = [
  ['End', endOf],
  ['Started', (run) => run.started > 0 && moment(run.started)],
  ['Elapsed', (run) => duration(run.elapsed_ms / 1000), 'number'],
  ['CPUs', (run) => count(run.ncpus), 'number'],
  ['CPU time', (run) => duration(run.cput_ms / 1000), 'number'],
  ['Memory', (run) => size(run.peak_mem), 'number'],
];
const ATTEMPT_COLUMNS = [['Attempt', (attempt) => attempt.number], ...RUN_COLUMNS];
const STEP_COLUMNS = [['Step', (step) => `${step.number} ${step.name}`], ['Nodes', (step) => step.nodes], ...RUN_COLUMNS];
const ELEMENT_COLUMNS = [
  ['Element', (element) => link('jobs', element.name)],
  ['State', (element) => jobState(element.attributes)],
  ['Elapsed', (element) => duration(element.attributes['resources_used.walltime']), 'number'],
];

function efficiency(job) {
  const elapsed = job['resources_used.walltime'];
  const rows = [
    ['Walltime', elapsed, job['Resource_List.walltime'], duration],
    ['CPU time', job['resources_used.cput'], elapsed * job['Resource_List.ncpus'], duration],
    ['Memory', job['resources_used.mem'], job['Resource_List.mem'], size],
  ];

  return elapsed !== undefined && card('Used, of what it asked for', table([
    ['', ([name]) => name],
    ['Used', ([, used, , show]) => show(used ?? 0), 'number'],
    ['Asked for', ([, , asked, show]) => asked ? show(asked) : '–', 'number'],
    ['Share', ([, used, asked]) => asked > 0 && meter(used / asked), 'prose'],
  ], rows));
}

async function elements(name, {failed = 'false', cursor = ''}) {
  const page = await get(path`jobs/${name}/elements`, {failed, cursor});
  const to = (text, parameters) =>
    h('a.button', {href: `${path`#/jobs/${name}`}?${new URLSearchParams(parameters)}`}, text);

  return card('Elements', h('.stack',
    h('.row', failed === 'true' ? to('Show all', {}) : to('Show those that failed', {failed: true}),
      cursor && to('First page', {failed}), page.cursor && to('Next page', {failed, cursor: page.cursor})),
    table(ELEMENT_COLUMNS, page.jobs, page.cursor ? 'None on this page.' : 'None.')));
}

/** Heads that are being upgraded from release 0.1.0 have neither. */
const runs = (name, kind) => get(path`jobs/${name}/${kind}`).then((answer) => answer[kind], (error) => {
  if (error.code === 'no_answer')
    throw error;
  return [];
});

async function parts(name) {
  const [attempts, steps] = await Promise.all([runs(name, 'attempts'), runs(name, 'steps')]);

  return [attempts.length > 0 && card('Attempts that are over', table(ATTEMPT_COLUMNS, attempts)),
    steps.length > 0 && card('Steps', table(STEP_COLUMNS, steps))];
}

export async function job({name, parameters, signal}) {
  const [title, actions, reasons, more, details] = ['.row', '.row', '', '.stack', ''].map((s) => h(s));
  let found;

  const showLive = async () => {
    const [now, why] = await Promise.all([get(path`jobs/${name}`), get(path`jobs/${name}/why`)]);
    const {attributes} = found = now;

    fill(title, h('h1', `${found.name} ${attributes.Job_Name}`), jobState(attributes));
    fill(actions, attributes.array_id && link('jobs', attributes.array_id, 'Its array'),
      buttonsForOne(found.name, attributes, () => refresh()));
    fill(reasons, why.sentences.map((sentence) => h('p', inLocalTime(sentence))),
      why.blocked_by && h('p', link('jobs', why.blocked_by, `See job ${why.blocked_by}`)));
    fill(details, facts(shownValues(found)));
    fill(more, attributes.array ? await elements(name, parameters) : [efficiency(attributes), await parts(name)]);
  };
  const showEnded = async (error) => {
    const isGone = ['job_finished', 'unknown_job'].includes(error.code);
    const attempts = isGone ? await runs(name, 'attempts') : [];

    if (!isGone || (!found && attempts.length === 0))
      throw error;
    fill(title, h('h1', name), attempts.length > 0 ? endOf(attempts.at(-1)) : badge('plain', 'ended'));
    fill(actions);
    fill(reasons, h('p', 'The job has ended, and history does not keep it.'));
    fill(details, h('p.quiet', 'They went with its history.'));
    fill(more, attempts.length > 0 && card('Attempts that are over', table(ATTEMPT_COLUMNS, attempts)));
  };
  const refresh = await live(signal, 2000, () => showLive().catch(showEnded));

  return [h('.row.apart', title, actions),
    h('.columns', h('.stack', card('Why', reasons), found && !found.attributes.array && output(name, signal), more),
      card('Attributes', details))];
}
