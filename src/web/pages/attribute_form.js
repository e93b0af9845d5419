// attribute_form.js - the fields for one object's settings, made from the heads' own attribute tables.

import {mayActAs} from './api.js';
import {card, field, h, select} from './dom.js';
import {editedIn} from './drafts.js';
import {localInput} from './format.js';

// An attribute goes into the first that matches, so a new one needs nothing here.
const SECTIONS = [
  ['Scheduling', /^(sched|backfill|fairshare|priority_|job_order|node_order|preempt|Priority|enabled|started|default_queue)/],
  ['Nodes', /^(nodes|node_count|ncpus|chunk_ncpus|constraint|keep_nodes|at_most)$/],
  ['Time', /^(start|end|duration|repeats|until)$/],
  ['Budgets', /^budget_/],
  ['Limits', /^(max_(run|queued)|queued_jobs|limitset)/, 'Written like [u:PBS_GENERIC=10] for each user, [u:NAME=20], [g:GROUP=50] or [o:PBS_ALL=100].'],
  ['Access', /^(acl_|managers|operators|root_jobs|members|coordinators|users|groups|accounts)/, 'Put commas between names.'],
  ['History', /^(job_history|job_record|request_id)/],
  ['Caps and defaults', /^(resources_|default_chunk|tasks_)/],
  ['Charges', /^(charge|carried_|raw_usage)/],
  ['Elastic nodes', /^(provision|reclaimable)/],
  ['Other', /./],
];
const USUAL_MEMBERS = {'resources_max.': ['walltime', 'ncpus', 'mem'], 'max_run_res.': ['ncpus']};

// A bare number would be seconds, which is seldom what was meant.
const DURATION = {pattern: '\\s*(0|\\d+:\\d+(:\\d+)?|\\d+ ?[smhdwSMHDW])\\s*', title: 'Give a unit, as in 30s, 30m, 12h or 30d, or write HH:MM:SS.'};
const NEW_MEMBER = {pattern: '\\s*[^=\\s]+\\s*=\\s*\\S.*', title: 'Write a resource and its value, as in ngpus=2.', placeholder: 'resource=value'};

/** What the controls hold of an object that the API has given. */
export const valuesOf = ({attributes = {}, text = {}}, rows) => ({
  ...text,
  ...Object.fromEntries(rows.filter(({name, type}) => type === 'time' && attributes[name])
    .map(({name}) => [name, localInput(attributes[name])])),
});

function control(row, name, value = '') {
  // The heads know who coordinates an account, and who owns a reservation.
  const properties = {name, disabled: row.set_by === 'manager' && !mayActAs('manager') && !row.mayTry, 'data-before': value};
  const choices = row.type === 'boolean' ? ['True', 'False'] : row.choices?.split('|');

  if (choices)
    return select(properties, [['', '(not set)'], ...new Set([...choices, value].filter(Boolean))], value);
  return h('input', {
    ...properties, value, placeholder: row.default, type: row.type === 'time' ? 'datetime-local' : 'text',
    step: row.type === 'time' && 1, ...(row.type === 'duration' || name.endsWith('.walltime')) && DURATION,
    ...name.endsWith('*') && NEW_MEMBER,
  });
}

/** A family such as resources_max.* has a field for each member, and one that adds another. */
function fieldsOf(row, values) {
  if (!row.name.endsWith('*'))
    return field(row.name, control(row, row.name, values[row.name]),
      row.type === 'duration' ? `${row.help} ${DURATION.title}` : row.help);

  const stem = row.name.slice(0, -1);
  const members = new Set([...(USUAL_MEMBERS[stem] ?? []).map((member) => stem + member),
    ...Object.keys(values).filter((name) => name.startsWith(stem) && !row.siblings.has(name))]);

  return [[...members].map((name) => field(name, control(row, name, values[name]))),
    field(row.name, control(row, row.name), row.help)];
}

export function sectionsFor(rows, values, mayTry) {
  const siblings = new Set(rows.map(({name}) => name));
  const sectionOf = (row) => SECTIONS.find(([, pattern]) => pattern.test(row.name));

  return SECTIONS.map((section) => {
    const own = rows.filter((row) => row.set_by && sectionOf(row) === section);

    return own.length > 0 && card(section[0], section[2] && h('p.quiet', section[2]),
      h('.fields', own.map((row) => fieldsOf({...row, siblings, mayTry}, values))));
  });
}

/** Each edit is {name, before, shown, sent}. An empty one unsets. */
export const editsIn = (form) => editedIn(form).filter(({dataset}) => !dataset.isName).map(({name, value, type, dataset}) => {
  const [member, ...rest] = value.split('=');
  const shown = (name.endsWith('*') ? rest.join('=') : value).trim();

  return {
    name: name.endsWith('*') ? name.slice(0, -1) + member.trim() : name, before: dataset.before, shown,
    sent: type === 'datetime-local' && value ? new Date(value) / 1000 : shown,
  };
});
