// settings.js - creating, changing and deleting objects. Each change is shown before it is made.

import {change, get, mayActAs, path, request} from './api.js';
import {editsIn, sectionsFor, valuesOf} from './attribute_form.js';
import {ask, card, field, fill, filters, h, heading, table} from './dom.js';
import {editedIn, keepDraft} from './drafts.js';
import {inLocalTime} from './format.js';

const MOST_LISTED = 200;

// By route. `columns` are those of its list, which a node has elsewhere.
const KINDS = {
  server: {tab: 'Server', noun: 'server'},
  queues: {tab: 'Queues', noun: 'queue', columns: ['enabled', 'started', 'nodes', 'total_jobs']},
  accounts: {tab: 'Accounts', noun: 'account', columns: ['parent', 'shares', 'coordinators'], mayTry: true},
  associations: {tab: 'Associations', noun: 'association', columns: ['shares', 'qos'], mayTry: true, example: 'ACCOUNT:USER'},
  qos: {tab: 'QOS', noun: 'qos', columns: ['priority', 'usage_factor', 'preempts']},
  reservations: {tab: 'Reservations', noun: 'reservation', columns: ['state', 'start', 'end', 'held_nodes'], isBooking: true},
  maintenances: {tab: 'Maintenance', noun: 'maintenance', columns: ['state', 'nodes', 'done', 'failed'], isBooking: true},
  nodes: {noun: 'node'},
};

export const settingsLink = (kind, name) => `#/settings${name ? path`/${name}` : ''}?kind=${kind}`;

/** What the heads would warn of or refuse. A booking has no dry run, since it depends on the jobs. */
async function findingsOf(kind, method, route, content) {
  if (KINDS[kind].isBooking || !mayActAs('operator'))
    return [];

  const {findings} = await (await request(`${route}?dry_run=true`, {method, body: JSON.stringify(content)})).json();
  const error = findings.find(({name}) => name === 'error');

  if (error)
    throw new Error(error.text);
  return findings.filter(({name}) => name === 'warning').map(({text}) => text);
}

const CHANGE_COLUMNS = [['Setting', (edit) => edit.name], ['Now', (edit) => edit.now || '(not set)', 'prose'],
  ['After', (edit) => edit.shown || '(not set)', 'prose']];

/** Asks until the user has agreed to a change of what is there now, or has given up. */
async function review(title, edits, readValues, warnings) {
  for (let values = await readValues(); ;) {
    const rows = edits.map((edit) => ({...edit, now: values[edit.name] ?? ''}));
    const overtaken = rows.filter(({before, now}) => before !== now)
      .map(({name, now}) => `${name} has been set to ${now || 'nothing'} since you opened this form. Saving replaces that.`);

    if (!await ask(title, 'Save', table(CHANGE_COLUMNS, rows, 'It gets the default settings.'),
      [...overtaken, ...warnings].map((text) => h('p.notice.warn', text))))
      return false;
    values = await readValues();
    if (rows.every(({name, now}) => now === (values[name] ?? '')))
      return true;
  }
}

function go(hash) {
  if (location.hash === hash)
    dispatchEvent(new Event('hashchange'));
  location.hash = hash;
}

function editor(kind, name, rows, values) {
  const {noun, example, mayTry} = KINDS[kind];
  const isNew = !name && kind !== 'server';
  const routeTo = (which) => kind === 'server' ? kind : path`${kind}/${which}`;
  const nameInput = h('input', {name: 'its name', required: true, placeholder: example, 'data-is-name': 'true'});
  const [button, trouble] = [h('button.primary', isNew ? 'Create' : 'Save changes'), h('span.bad.trouble', {role: 'alert'})];
  const complain = (text) => fill(trouble, text);
  const attempt = (action) => (event) => {
    event.preventDefault();
    complain();
    action().catch((error) => complain(error.message));
  };
  const finish = (hash) => {
    forget();
    go(hash);
  };

  const save = async () => {
    const target = name ?? nameInput.value.trim(), route = routeTo(target), method = isNew ? 'POST' : 'PATCH';
    const edits = editsIn(form), content = {attributes: Object.fromEntries(edits.map((edit) => [edit.name, edit.sent]))};
    const readValues = async () => isNew ? {} : valuesOf(await get(route), rows);

    if (await review(`${isNew ? 'Create' : 'Change'} ${noun} ${target}`.trim() + '?', edits, readValues,
      await findingsOf(kind, method, route, content)) &&
        await change(method, route, content, 'The settings are saved.', complain))
      finish(isNew ? settingsLink(kind, target) : location.hash);
  };
  const remove = async () => {
    const warnings = await findingsOf(kind, 'DELETE', routeTo(name));

    if (await ask(`Delete ${noun} ${name}?`, 'Delete', warnings.map((text) => h('p.notice.warn', text))) &&
        await change('DELETE', routeTo(name), null, `The ${noun} is deleted.`, complain))
      finish(kind === 'nodes' ? '#/nodes' : settingsLink(kind));
  };
  const form = h('form.stack', {onsubmit: attempt(save)},
    isNew && card(null, h('.fields', field('Name', nameInput))), sectionsFor(rows, values, mayTry),
    h('.row.saving', button, h('button', {type: 'button', onclick: () => finish(location.hash)}, 'Discard edits'),
      name && h('button.bad', {type: 'button', onclick: attempt(remove)}, `Delete this ${noun}`), trouble));
  const forget = keepDraft(form);

  form.oninput = () => { button.disabled = editedIn(form).length === 0; };
  form.oninput();
  return form;
}

async function list(kind, search = '') {
  const {noun, columns} = KINDS[kind];
  const all = (await get(kind))[kind].filter(({name}) => name.includes(search));

  return [
    h('.row.apart', filters('settings', h('input', {type: 'hidden', name: 'kind', value: kind}),
      field('Name has', h('input', {type: 'search', name: 'search', value: search})), h('button', 'Search')),
    h('a.button.primary', {href: `${settingsLink(kind)}&new=true`}, `New ${noun}`)),
    card(null, table([['Name', ({name}) => h('a', {href: settingsLink(kind, name)}, name)],
      ...columns.map((column) => [column, ({text}) => inLocalTime(text[column] ?? '')])], all.slice(0, MOST_LISTED), 'There is none.'),
    all.length > MOST_LISTED && h('p.quiet', `These are the first ${MOST_LISTED} of ${all.length}. Narrow the search to see others.`)),
  ];
}

async function edit(kind, name) {
  const [object, {attributes: rows}] = await Promise.all([
    kind === 'server' ? get(kind) : name ? get(path`${kind}/${name}`) : {}, get(`attributes/${KINDS[kind].noun}`)]);

  return editor(kind, name, rows, valuesOf(object, rows));
}

export async function settings({name, parameters: {kind = name ? 'queues' : 'server', search, new: isNew}}) {
  if (!Object.hasOwn(KINDS, kind))
    throw new Error('There is no such page.');

  const tabs = Object.entries(KINDS).filter(([, {tab}]) => tab).map(([route, {tab}]) =>
    h('a', {href: settingsLink(route), 'aria-current': route === kind && 'page'}, tab));

  return [heading(name ? `Settings of ${KINDS[kind].noun} ${name}` : 'Settings'),
    h('nav.row.tabs', {'aria-label': 'Whose settings'}, tabs),
    await (name || isNew || !KINDS[kind].columns ? edit(kind, name) : list(kind, search))];
}
