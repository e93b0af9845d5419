// settings.js - forms for the server and each queue, made from the heads' own attribute tables.

import {change, get, mayActAs, path} from './api.js';
import {card, field, h, heading, select} from './dom.js';

// An attribute goes into the first that matches, so a new one needs nothing here.
const SECTIONS = [
  ['Scheduling', /^(sched|backfill|fairshare|job_order|node_order|preempt|Priority|enabled|started|default_queue)/],
  ['Limits', /^(max_|queued_jobs|limitset)/, 'Written like [u:PBS_GENERIC=10] for each user, [u:NAME=20], [g:GROUP=50] or [o:PBS_ALL=100].'],
  ['Access', /^(acl_|managers|operators|root_jobs)/],
  ['History', /^(job_history|request_id)/],
  ['Caps and defaults', /^(resources_|default_chunk)/],
  ['Charges', /^charge/],
  ['Elastic nodes', /^(provision|reclaimable)/],
  ['Other', /./],
];
const USUAL_MEMBERS = {'resources_max.': ['walltime', 'ncpus', 'mem'], 'max_run_res.': ['ncpus']};

function control(row, name, value = '') {
  const properties = {name, disabled: !mayActAs(row.set_by), 'data-before': value};
  const choices = row.type === 'boolean' ? ['True', 'False'] : row.choices?.split('|');

  return choices ? select(properties, [['', '(not set)'], ...choices], value)
    : h('input', {...properties, value, placeholder: row.default});
}

/** A family such as resources_max.* has a field for each member, and one that adds another. */
function fieldsOf(row, values) {
  if (!row.name.endsWith('*'))
    return field(row.name, control(row, row.name, values[row.name]), row.help);

  const stem = row.name.slice(0, -1);
  const members = new Set([...(USUAL_MEMBERS[stem] ?? []).map((member) => stem + member),
    ...Object.keys(values).filter((name) => name.startsWith(stem))]);
  const adder = control(row, row.name);

  adder.placeholder = 'resource=value';
  return [[...members].map((name) => field(name, control(row, name, values[name]))),
    field(row.name, adder, row.help)];
}

function changesIn(form) {
  const changed = [...form.elements].filter((each) => each.name && each.value !== each.dataset.before);

  return Object.fromEntries(changed.map(({name, value}) => {
    const [member, ...rest] = value.split('=');

    return name.endsWith('*') ? [name.slice(0, -1) + member.trim(), rest.join('=').trim()] : [name, value.trim()];
  }));
}

function formFor(route, rows, values) {
  const button = h('button.primary', {disabled: true}, 'Save changes');
  const save = async (event) => {
    event.preventDefault();
    if (await change('PATCH', route, {attributes: changesIn(form)}, 'The settings are saved.'))
      dispatchEvent(new Event('hashchange'));
  };
  const sectionOf = (row) => SECTIONS.find(([, pattern]) => pattern.test(row.name));
  const form = h('form.stack', {onsubmit: save}, SECTIONS.map((section) => {
    const own = rows.filter((row) => row.set_by && sectionOf(row) === section);

    return own.length > 0 && card(section[0], section[2] && h('p.quiet', section[2]),
      h('.fields', own.map((row) => fieldsOf(row, values))));
  }), h('.row.saving', button, !mayActAs('manager') && h('span.quiet', 'What is greyed out takes more rights than yours.')));

  form.oninput = () => { button.disabled = Object.keys(changesIn(form)).length === 0; };
  return form;
}

export async function settings({name}) {
  const route = name ? path`queues/${name}` : 'server';
  const [{text}, {attributes}, {queues}] =
    await Promise.all([get(route), get(name ? 'attributes/queue' : 'attributes/server'), get('queues')]);
  const tab = (queue) => h('a', {href: queue ? path`#/settings/${queue}` : '#/settings',
    'aria-current': queue === name && 'page'}, queue ? `Queue ${queue}` : 'Server');

  return [heading('Settings'),
    h('nav.row.tabs', {'aria-label': 'Whose settings'}, tab(), queues.map((queue) => tab(queue.name))),
    formFor(route, attributes, text)];
}
